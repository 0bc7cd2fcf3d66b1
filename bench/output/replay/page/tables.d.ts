// The tables of a recording. ../tables.h says what each column means.

/** One array for each column, of which the first `count` places are in use. */
type Table<Column extends string> = Record<Column, Float64Array> & { count: number };

type ClockTable = Table<"step" | "time" | "time_scale" | "shot_at">;
type FormColumn =
  "shape" | "model" | "x" | "y" | "z" | "qx" | "qy" | "qz" | "qw" | "sx" | "sy" | "sz";
type FormTable = Table<FormColumn>;
type BodyTable = Table<
  | FormColumn
  | "index"
  | "generation"
  | "name"
  | "listed"
  | "type"
  | "role"
  | "sensor"
  | "color"
  | "team"
  | "health"
  | "hit_at"
  | "hook"
  | "rounds"
>;
type JointTable = Table<
  "kind" | "body" | "other" | "x" | "y" | "z" | "dx" | "dy" | "dz" | "ax" | "ay" | "az"
>;
type SweepTable = Table<FormColumn | "dx" | "dy" | "dz" | "hit" | "px" | "py" | "pz">;
type RopeTable = Table<"index" | "generation" | "name" | "points" | "tension" | "hook">;
type PathTable = Table<"source" | "laser" | "team" | "points" | "hits" | "route">;
type PointTable = Table<"x" | "y" | "z">;
type JumperTable = Table<"name" | "phase" | "altitude" | "ground">;
type GameTable = Table<
  | "state"
  | "level"
  | "level_name"
  | "phrase"
  | "taps_left"
  | "taps"
  | "cores_destroyed"
  | "cores"
  | "shield"
  | "total"
  | "quota"
  | "hype"
  | "viewers"
  | "tempo"
  | "combo"
  | "hype_progress"
  | "multiplier"
  | "judgement"
  | "judged_at"
>;
type MessageTable = Table<"viewer" | "text" | "kind" | "amount">;
type NoteTable = Table<"number" | "multiplier" | "position">;
type BlastTable = Table<"time" | "x" | "y" | "z" | "radius" | "core">;
type MeshTable = Table<"body" | "first" | "corners">;
type ModelTable = Table<"first" | "rows">;
type HullCornerTable = Table<"x" | "y" | "z" | "last">;

interface Frame {
  clock: ClockTable;
  bodies: BodyTable;
  ropes: RopeTable;
  rope_points: PointTable;
  paths: PathTable;
  path_points: PointTable;
  jumpers: JumperTable;
  game: GameTable;
  comments: MessageTable;
  donations: MessageTable;
  notes: NoteTable;
  joints: JointTable;
  sweeps: SweepTable;
}

interface Fixed {
  blasts: BlastTable;
  meshes: MeshTable;
  corners: PointTable;
  models: ModelTable;
  hull_corners: HullCornerTable;
  parts: FormTable;
}

interface TapeData {
  tables: { name: string; capacity: number; scales: Record<string, number> }[];
  bytes: string;
}

interface Recording {
  frames: TapeData;
  fixed: TapeData;
  texts: string[];
  notices: string[];
}

/** A moment of playback: `blend` of the way from one recorded frame to the next. */
interface Moment {
  time: number;
  now: Frame;
  next: Frame;
  blend: number;
}
