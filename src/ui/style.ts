import pc from 'picocolors';

export type Paint = (text: string) => string;
export type Colour = 'dim' | 'red' | 'green' | 'yellow' | 'magenta' | 'cyan';

/** The only source of terminal escapes in a view's text. Paint text after `safeText`, never before. */
export type Style = Readonly<Record<Colour | 'bold', Paint>>;

export const styleFor: (colour: boolean) => Style = pc.createColors;
