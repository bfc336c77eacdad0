// The relay protocol as the plugins see it. `should-compact schema relay` is the authority.

export interface RelayEvent {
  type: string;
  session?: string;
  cwd?: string;
  transcript?: string;
  messages?: unknown;
  earlier?: unknown;
  leaf?: string;
  turn?: string;
  model?: string;
  window?: number;
  threshold?: number;
  overhead?: number;
  windows?: Record<string, number>;
  cold?: boolean;
  interactive?: boolean;
  agent?: string;
  parent?: string;
  previous?: string;
  has_recall?: boolean;
  running?: string[];
  occupied?: boolean;
  unfinished?: boolean;
  restricted?: boolean;
  major?: number;
  last_call?: string;
  signed?: string[];
  needs_thinking?: boolean;
  name?: string;
  input?: unknown;
  text?: string;
  consulted?: string;
  opinion?: string;
  usage?: Usage;
}

export interface Usage {
  input_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  output_tokens?: number;
}

export type Action =
  | { type: "listen"; events?: string[]; from?: number }
  | { type: "status" | "toast" | "log"; text: string }
  | { type: "refuse" | "text" | "instruct"; text: string }
  | { type: "restore"; text: string; name?: string }
  | { type: "timer"; ms?: number }
  | { type: "compact"; text: string; name: string; idle?: boolean; mid_turn?: boolean; optional?: boolean }
  | { type: "model"; name: string }
  | { type: "ask"; name: string; text: string; models: string[]; ms: number }
  | { type: "consult"; name: string; text?: string; models?: string[]; ms: number }
  | { type: "note"; name: string; text: string; ms: number; max_tokens: number }
  | { type: "replace"; results?: Record<string, string>; drop?: string[] }
  | { type: "conversation"; text: string; after_summary?: boolean; hand_back?: string }
  | { type: "skip" }
  | { type: "tool"; name: string; text: string; schema: { properties?: Record<string, object> } };
