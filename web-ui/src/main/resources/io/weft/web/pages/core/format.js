const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const BRIEF = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision",
  maximumFractionDigits: 0,
});
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

/** The cluster's clock. Ages would be wrong if they came from a browser's clock that differs. */
export const clock = {
  skewMillis: 0,
  now: () => Date.now() + clock.skewMillis,
};

/** @param {number} value */
export function number(value) {
  return BRIEF.format(value);
}

/** @param {number} bytes */
export function size(bytes) {
  const unit = Math.max(0, Math.min(UNITS.length - 1, Math.floor(Math.log2(bytes) / 10)));
  return bytes === 0 ? "0" : `${number(bytes / 1024 ** unit)} ${UNITS[unit]}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {Load} load
 * @param {Resource} resource
 */
export function amountOf(load, resource) {
  return resource === "cpus" ? load.milliCpus : load.memoryBytes;
}

/**
 * @param {number} value bytes, or thousandths of a cpu
 * @param {Resource} resource
 */
export function amount(value, resource) {
  return resource === "cpus" ? number(Math.round(value / 10) / 100) : size(value);
}

/** @param {Resources} all */
export function resources(all) {
  const named = Object.entries(all.counts).map(([name, count]) => `${count} ${name}`);
  return [size(all.memoryBytes), `${amount(all.milliCpus, "cpus")} cpu`, ...named].join(", ");
}

/** @param {number} millis */
export function duration(millis) {
  const seconds = Math.floor(millis / 1000);
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(seconds / unit));
  if (days > 0) return `${days}d ${hours % 24}h`;
  if (hours > 0) return `${hours}h ${minutes % 60}m`;
  if (minutes > 0) return `${minutes}m ${seconds % 60}s`;
  return seconds > 0 ? `${seconds}s` : `${Math.max(0, Math.round(millis))}ms`;
}

/** @param {number} atMillis */
export function ago(atMillis) {
  const age = clock.now() - atMillis;
  return age < 1000 ? "just now" : `${duration(age).split(" ")[0]} ago`;
}

/** @param {number} atMillis */
export function time(atMillis) {
  const today = new Date(atMillis).toDateString() === new Date(clock.now()).toDateString();
  return (today ? TIME : DATE).format(atMillis);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  return `${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%`;
}

/** @param {ContainerReport} container */
export function taskOf({ task }) {
  return task ? (task.count > 1 ? `${task.name}[${task.index}]` : task.name) : "master";
}
