package io.weft.api;

import java.math.BigDecimal;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.LongBinaryOperator;
import java.util.regex.Pattern;

/**
 * Amounts of memory, cpus and any other resources, such as the size of a container or a node.
 *
 * @param memoryBytes memory in bytes
 * @param milliCpus cpus in thousandths, so that 500 is half a cpu
 * @param counts the other resources by name, such as {@code gpu}. The map is sorted and has no
 *     zeros.
 */
public record Resources(long memoryBytes, long milliCpus, Map<String, Long> counts) {
  public static final Resources NONE = new Resources(0, 0, Map.of());

  /** The key for memory in {@link #amounts}. */
  public static final String MEMORY = "memory";

  /** The key for cpus in {@link #amounts}. */
  public static final String CPUS = "cpus";

  /**
   * The largest amount of any one resource in a size. The limit keeps sums over a whole cluster
   * from overflowing.
   */
  static final long MAX_AMOUNT = 1L << 48;

  private static final int MAX_CPUS = 1_000_000;
  private static final Pattern CPU_COUNT =
      Pattern.compile("(\\d{1,6}(\\.\\d*)?|\\.\\d+)([eE][-+]?0?\\d)?");

  public Resources {
    counts = counts.isEmpty() ? Map.of() : withoutZeros(counts);
  }

  public static Resources of(long memoryBytes, double cpus) {
    return new Resources(memoryBytes, Math.round(cpus * 1000), Map.of());
  }

  /** The reverse of {@link #amounts}. */
  public static Resources ofAmounts(Map<String, Long> amounts) {
    Map<String, Long> named = new TreeMap<>(amounts);
    named.keySet().removeAll(Set.of(MEMORY, CPUS));
    return new Resources(amounts.getOrDefault(MEMORY, 0L), amounts.getOrDefault(CPUS, 0L), named);
  }

  /** Returns the number in a text such as {@code 2} or {@code 0.5}. */
  public static double parseCpus(String text) {
    if (!CPU_COUNT.matcher(text.strip()).matches() || Double.parseDouble(text) > MAX_CPUS) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a number of cpus; write it like 2 or 0.5");
    }
    return Double.parseDouble(text);
  }

  /**
   * Returns a copy that has {@code count} of the named resource. The name's letter case is ignored.
   */
  public Resources with(String name, long count) {
    String key = Checks.identifier("a resource's name", name).toLowerCase(Locale.ROOT);
    Checks.require(
        !Set.of("memory", "cpu", "cpus").contains(key),
        "'" + name + "' has a setting of its own and is not a named resource");
    Checks.range(name, count, 0, MAX_AMOUNT);
    Map<String, Long> changed = new TreeMap<>(counts);
    changed.put(key, count);
    return new Resources(memoryBytes, milliCpus, changed);
  }

  public double cpus() {
    return milliCpus / 1000.0;
  }

  public long count(String name) {
    return counts.getOrDefault(name, 0L);
  }

  /**
   * Returns each amount that is not zero, by name: bytes of memory, thousandths of a cpu, and the
   * counts.
   */
  public Map<String, Long> amounts() {
    Map<String, Long> all = new TreeMap<>(counts);
    all.put(MEMORY, memoryBytes);
    all.put(CPUS, milliCpus);
    return withoutZeros(all);
  }

  public long amount(String name) {
    return switch (name) {
      case MEMORY -> memoryBytes;
      case CPUS -> milliCpus;
      default -> count(name);
    };
  }

  public Resources plus(Resources other) {
    return other.isNone()
        ? this
        : new Resources(
            memoryBytes + other.memoryBytes,
            milliCpus + other.milliCpus,
            combineCounts(other, Long::sum));
  }

  public Resources minus(Resources other) {
    return other.isNone()
        ? this
        : new Resources(
            memoryBytes - other.memoryBytes,
            milliCpus - other.milliCpus,
            combineCounts(other, Math::subtractExact));
  }

  /** The smaller amount of each resource. */
  public Resources min(Resources other) {
    return new Resources(
        Math.min(memoryBytes, other.memoryBytes),
        Math.min(milliCpus, other.milliCpus),
        combineCounts(other, Math::min));
  }

  /** The larger amount of each resource. */
  public Resources max(Resources other) {
    return new Resources(
        Math.max(memoryBytes, other.memoryBytes),
        Math.max(milliCpus, other.milliCpus),
        combineCounts(other, Math::max));
  }

  /** Multiplies each amount, and rounds it to the nearest whole number. */
  public Resources times(double factor) {
    return new Resources(
        Math.round(memoryBytes * factor),
        Math.round(milliCpus * factor),
        combineCounts(NONE, (count, none) -> Math.round(count * factor)));
  }

  public Resources withoutCpus() {
    return new Resources(memoryBytes, 0, counts);
  }

  /** Whether {@code available} has enough of every resource that this size needs. */
  public boolean fitsIn(Resources available) {
    return (memoryBytes == 0 || memoryBytes <= available.memoryBytes)
        && (milliCpus == 0 || milliCpus <= available.milliCpus)
        && (counts.isEmpty()
            || counts.entrySet().stream()
                .allMatch(need -> need.getValue() <= available.count(need.getKey())));
  }

  /**
   * Returns the dominant share: the largest fraction of {@code whole} that any one resource takes.
   */
  public double shareOf(Resources whole) {
    double share =
        Math.max(fraction(memoryBytes, whole.memoryBytes), fraction(milliCpus, whole.milliCpus));
    for (Map.Entry<String, Long> count : counts.entrySet()) {
      share = Math.max(share, fraction(count.getValue(), whole.count(count.getKey())));
    }
    return share;
  }

  @Override
  public String toString() {
    StringJoiner text = new StringJoiner(", ").add(Sizes.format(memoryBytes));
    String cpus = BigDecimal.valueOf(milliCpus, 3).stripTrailingZeros().toPlainString();
    text.add(cpus + (milliCpus > 1000 ? " cpus" : " cpu"));
    counts.forEach((name, count) -> text.add(count + " " + name));
    return text.toString();
  }

  private boolean isNone() {
    return memoryBytes == 0 && milliCpus == 0 && counts.isEmpty();
  }

  private Map<String, Long> combineCounts(Resources other, LongBinaryOperator operator) {
    if (counts.isEmpty() && other.counts.isEmpty()) {
      return counts;
    }
    Map<String, Long> combined = new TreeMap<>(counts);
    combined.putAll(other.counts);
    combined.replaceAll((name, either) -> operator.applyAsLong(count(name), other.count(name)));
    return combined;
  }

  private static Map<String, Long> withoutZeros(Map<String, Long> amounts) {
    SortedMap<String, Long> present = new TreeMap<>(amounts);
    present.values().removeIf(amount -> amount == 0);
    return present.isEmpty() ? Map.of() : Collections.unmodifiableSortedMap(present);
  }

  private static double fraction(long part, long whole) {
    return part == 0 ? 0 : (double) part / whole;
  }
}
