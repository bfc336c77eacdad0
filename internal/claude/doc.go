// Package claude knows Claude Code: where it keeps its files, how to read its
// transcripts and settings, and how to register with it. No other package uses
// its tool names or record formats. Start at [ReadTail] or [Install].
package claude
