// Written by should-compact: the binary to run, and the limits on doing so.
export const binary = "should-compact";
export const revision = 4;
export const blockingTimeout = 3000;
export const backgroundTimeout = 30000;
export const compactionTimeout = 10000;
export const recentMessages = 64;
