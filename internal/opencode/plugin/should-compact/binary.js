// Replaced at install by the binary's path and the time that it is given.
export const binary = "should-compact";
export const patience = 0;
export const errand = 0;
export const recent = 0;
export const settling = 0;
