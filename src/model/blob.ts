/** Names a stored blob by the hash of its content. */
export interface BlobRef {
  readonly digest: string;
  readonly parts: number;
}
