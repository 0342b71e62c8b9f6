import pc from 'picocolors';

export type Paint = (text: string) => string;

/** The only source of terminal escapes in a view's text. Paint text after `safeText`, never before. */
export interface Style {
  readonly bold: Paint;
  readonly dim: Paint;
  readonly red: Paint;
  readonly green: Paint;
  readonly yellow: Paint;
  readonly magenta: Paint;
  readonly cyan: Paint;
}

export type Colour = Exclude<keyof Style, 'bold'>;

export function styleFor(colour: boolean): Style {
  const { bold, dim, red, green, yellow, magenta, cyan } = pc.createColors(colour);
  return { bold, dim, red, green, yellow, magenta, cyan };
}
