// What the ResourceManager sends, as far as the pages read it.

type Resource = "memory" | "cpus";
type Load = { memoryBytes: number; milliCpus: number };
type Resources = Load & { counts: Record<string, number> };
type Listing<T> = { total: number; offset: number; pageSize: number; items: T[] };
type Moment = { capacity: Load; allocated: Load; used: Load; queues: Record<string, Load> };
type Moments = Record<string, Moment>;
type Counts = Record<string, number>;
type Caller = { user: string; groups: string[]; role: string };

type ClusterReport = {
  name: string;
  epoch: number;
  scheduler: string;
  canTakeOver: boolean;
  obstacle: string | null;
  alerts: string[];
  resourceManagers: { id: string; role: string; url: string | null; lag: number | null }[];
};
type EventReport = {
  number: number;
  atMillis: number;
  kind: string;
  user: string | null;
  app: string | null;
  node: string | null;
  message: string;
};
type NodeReport = {
  id: string;
  state: string;
  reason: string;
  rack: string;
  labels: string[];
  isolation: string;
  noSandbox: string | null;
  noImages: string | null;
  onlyUser: string | null;
  pid: number;
  config: string;
  capacity: Resources;
  allocated: Resources;
  used: Resources;
  containers: number;
  drainDeadlineMillis: number | null;
  version: string;
  featureLevel: number;
};
type QueueReport = {
  name: string;
  weight: number;
  guarantee: Resources;
  fairShare: Resources;
  maximum: Resources | null;
  allocated: Resources;
  waiting: Resources;
  apps: number;
  runningApps: number;
  note: string;
};
type Service = { name: string; version: number; instances: number; ready: number; updated: number };
type Rollout = {
  revision: number;
  version: number;
  reachedRevision: number;
  rejection: { version: number; reason: string } | null;
  services: Service[];
  canary?: { stableVersion: number; ready: boolean; instances: Record<string, number> };
};
type AppReport = {
  id: string;
  name: string;
  user: string;
  group: string | null;
  queue: string;
  priority: number;
  master: string;
  state: string;
  message: string;
  submittedAtMillis: number;
  finishedAtMillis: number | null;
  exitCode: number | null;
  allocated: Resources;
  tasks: { total: number; waiting: number; live: number; succeeded: number; failed: number };
  rollout?: Rollout;
  progress?: { fraction: number; status: string; link: string | null };
};
type ContainerReport = {
  id: string;
  task: { name: string; index: number; count: number; attempt: number; version: number } | null;
  node: string;
  state: string;
  ready: boolean;
  host: string | null;
  ports: Counts;
  exitCode: number | null;
  cause: string | null;
  message: string | null;
  stuck: string | null;
  pull?: { image: string; doneBytes: number; totalBytes: number; note: string | null };
  resources: Resources;
  usage: { memoryBytes: number; peakMemoryBytes: number; cpuMillis: number; stdoutBytes: number; stderrBytes: number };
  grantedAtMillis: number;
  endedAtMillis: number | null;
};
type FailureReport = {
  task: string;
  cause: string;
  count: number;
  message: string;
  peakMemoryBytes: number;
  memoryBytes: number;
};

type Overview = {
  now: Moment;
  history: Moments;
  nodes: Counts;
  nodesWithoutCgroups: number;
  apps: Counts;
  containers: number;
  waitingContainers: number;
  longestWaiting: { app: AppReport; sinceMillis: number } | null;
  events: EventReport[];
};
type Block = { key: string; app: string | null; count: number; size: number; used: number };
type Tile = {
  id: string;
  rack: string;
  state: string;
  capacity: number;
  allocated: number;
  containers: number;
  blocks: Block[];
};
type MapView = { nodes: Listing<Tile>; names: Record<string, string>; merged: boolean };
type QueuesView = { now: Moment; history: Moments; queues: Listing<QueueReport> };
type AppsView = { apps: Listing<AppReport>; states: Counts };
type Group = { name: string; after: string[]; count: number; live: number; succeeded: number; failed: number };
type Rates = { perSecond: number; errorShare?: number; p50Millis?: number; p99Millis?: number };
type ServiceFigures = {
  service: string;
  version?: number;
  ready: number;
  http?: Rates;
  bus?: Rates;
  inFlight?: number;
  used?: Load;
};
type AppDetails = {
  reasons: { code: string; message: string }[];
  figures: ServiceFigures[];
  groups: Group[];
  failures: FailureReport[];
  masters: ContainerReport[];
  containers: Listing<ContainerReport>;
  logged: ContainerReport | null;
};
type AppView = { app: AppReport; events: EventReport[]; details: AppDetails | null };
type NodesView = { nodes: Listing<NodeReport>; states: Counts };
type NodeContainer = {
  id: string;
  app: string;
  name: string;
  user: string;
  master: boolean;
  resources: Resources;
  used: Load;
  grantedAtMillis: number;
};
type NodeView = { node: NodeReport; containers: Listing<NodeContainer>; events: EventReport[] };
type EventsView = { events: Listing<EventReport> };

/** What every view is drawn from. */
type Props<V> = { view: V; cluster: ClusterReport; caller: Caller };
type Step = [path: (string | number)[], value?: unknown];
type Markup = import("preact").ComponentChildren;
