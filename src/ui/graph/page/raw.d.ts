/** A file's text. Vitest needs the suffix `?raw`, and esbuild the attribute `with { type: 'text' }`. */
declare module '*?raw' {
  const text: string;
  // biome-ignore lint/style/noDefaultExport: the bundlers define this module
  export default text;
}
