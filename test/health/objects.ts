/** `Type=Status[/Reason][@generation]`. */
export function conditions(...specs) {
  return specs.map((spec) => {
    const [, type, status, reason, generation] = spec.match(/^([^=]+)=(\w+)(?:\/(\w+))?(?:@(\d+))?$/);
    return { type, status, reason, observedGeneration: generation && Number(generation) };
  });
}

/** An object of `Kind[.group]`, at generation 1 unless `metadata` says otherwise. */
export function object(kind, status, spec = {}, metadata = {}) {
  const [name, ...group] = kind.split('.');
  const apiVersion = group.length > 0 ? `${group.join('.')}/v1` : 'v1';
  return { apiVersion, kind: name, metadata: { name: 'web', generation: 1, ...metadata }, spec, status };
}
