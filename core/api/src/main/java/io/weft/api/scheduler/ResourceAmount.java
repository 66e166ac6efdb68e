package io.weft.api.scheduler;

import io.weft.api.Resources;
import io.weft.api.Sizes;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * An amount of resources as a queue file gives it, such as a queue's guarantee or maximum. Each
 * resource is an absolute quantity, is a percentage, or is left out. {@link #asGuarantee} and
 * {@link #asLimit} turn the amount into {@link Resources} once the total is known: {@code 25%} of
 * 64 GiB is 16 GiB.
 */
public final class ResourceAmount {
  /** The amount that names no resource. It guarantees nothing and limits nothing. */
  public static final ResourceAmount UNSET = new ResourceAmount(Map.of());

  private static final String ALL = "*";
  private static final Pattern PERCENT =
      Pattern.compile("(\\d{1,9}(?:\\.\\d{0,18})?|\\.\\d{1,18})\\h*%");
  private static final Pattern NUMBER_WITH_UNIT = Pattern.compile("([\\d.]+\\h*%?)\\h*([a-z]+)");
  private static final Pattern COUNT = Pattern.compile("\\d{1,9}");

  /**
   * One resource's value: a fraction of the total if {@code relative}, and otherwise bytes,
   * thousandths of a cpu or a count.
   */
  private record Part(double value, boolean relative) {}

  /** By resource name. The part under {@link #ALL} applies to each resource that has no entry. */
  private final Map<String, Part> parts;

  private ResourceAmount(Map<String, Part> parts) {
    this.parts = parts;
  }

  /** The same fraction of every resource, such as 0.4 for 40%. */
  public static ResourceAmount ofFraction(double fraction) {
    return new ResourceAmount(Map.of(ALL, new Part(fraction, true)));
  }

  /**
   * Reads {@code 40%}, a size of memory such as {@code 8GiB}, or a mapping such as {@code {memory:
   * 8GiB, cpus: 25%}}.
   */
  public static ResourceAmount ofYaml(Setting amount) {
    if (amount.children().isEmpty()) {
      if (amount.value().matches("[\\d.]+")) {
        throw amount.refusal(
            "'"
                + amount.value()
                + "' has no unit; write it like 40%, 8GiB or {memory: 8GiB, cpus: 4}");
      }
      return amount.as(
          text ->
              new ResourceAmount(
                  Map.of(
                      text.endsWith("%") ? ALL : Resources.MEMORY, part(Resources.MEMORY, text))));
    }
    Map<String, Part> parts = new TreeMap<>();
    for (Setting entry : amount.entries()) {
      String resource = resource(entry.name());
      parts.put(resource, entry.as(text -> part(resource, text)));
    }
    return new ResourceAmount(parts);
  }

  /**
   * Reads one of Hadoop's forms: {@code 40%}, {@code 10240 mb, 8 vcores}, {@code 40% memory, 25%
   * cpu} or {@code memory-mb=10240, vcores=8}. Pass this method to {@link Setting#as}, so that an
   * error names its file and line.
   *
   * @throws IllegalArgumentException if the text has none of these forms
   */
  public static ResourceAmount ofHadoop(String written) {
    String text = written.toLowerCase(Locale.ROOT);
    if (PERCENT.matcher(text).matches()) {
      return new ResourceAmount(Map.of(ALL, part(ALL, text)));
    }
    Map<String, Part> parts = new TreeMap<>();
    if (text.contains("=")) {
      for (String pair : text.split(",", -1)) {
        String[] sides = pair.split("=", -1);
        if (sides.length != 2) {
          throw notAnAmount(written);
        }
        putHadoop(parts, sides[0], sides[1].strip());
      }
      return new ResourceAmount(parts);
    }
    Matcher term = NUMBER_WITH_UNIT.matcher(text);
    while (term.find()) {
      boolean size = term.group(2).matches("[kmgt]i?b?") && !term.group(1).contains("%");
      putHadoop(
          parts,
          size ? Resources.MEMORY : term.group(2),
          size ? term.group() : term.group(1).strip());
    }
    if (!parts.keySet().equals(Set.of(Resources.MEMORY, Resources.CPUS))
        || !term.replaceAll("").matches("[,\\s]*")) {
      throw notAnAmount(written);
    }
    return new ResourceAmount(parts);
  }

  /**
   * Applies the percentages to {@code whole}. The result has none of a resource that this amount
   * leaves out.
   */
  public Resources asGuarantee(Resources whole) {
    return resolve(whole, Resources.NONE);
  }

  /**
   * Applies the percentages to {@code whole}. The result has as much as {@code whole} of a resource
   * that this amount leaves out.
   */
  public Resources asLimit(Resources whole) {
    return resolve(whole, whole);
  }

  /**
   * Whether this amount gives 0 for a resource that {@code size} needs. As a limit, it then rules
   * out such a container however large the cluster grows.
   */
  public boolean isZeroForAnyOf(Resources size) {
    return size.amounts().keySet().stream()
        .map(this::partOf)
        .flatMap(Optional::stream)
        .anyMatch(part -> part.value() == 0);
  }

  /** Whether this amount names no resource at all. */
  public boolean isUnset() {
    return parts.isEmpty();
  }

  /** Returns this amount with the other's value for each resource that the other names. */
  public ResourceAmount overriddenBy(ResourceAmount other) {
    Map<String, Part> merged = new TreeMap<>(parts);
    merged.putAll(other.parts);
    return new ResourceAmount(merged);
  }

  private Optional<Part> partOf(String resource) {
    return Optional.ofNullable(parts.getOrDefault(resource, parts.get(ALL)));
  }

  private Resources resolve(Resources whole, Resources unnamed) {
    Map<String, Long> amounts = new TreeMap<>(unnamed.amounts());
    Stream.concat(whole.amounts().keySet().stream(), parts.keySet().stream())
        .filter(name -> !name.equals(ALL))
        .forEach(
            name ->
                partOf(name)
                    .ifPresent(
                        part ->
                            amounts.put(
                                name,
                                Math.round(
                                    part.value() * (part.relative() ? whole.amount(name) : 1)))));
    return Resources.ofAmounts(amounts);
  }

  /** Hadoop reads an amount of memory that has no unit as MiB. */
  private static void putHadoop(Map<String, Part> parts, String name, String value) {
    String resource = resource(name);
    parts.put(
        resource,
        part(
            resource,
            resource.equals(Resources.MEMORY) && value.matches("[\\d.]+") ? value + "m" : value));
  }

  private static String resource(String written) {
    String name = written.strip().toLowerCase(Locale.ROOT).replaceFirst("^yarn\\.io/", "");
    return switch (name) {
      case "memory-mb", "mem" -> Resources.MEMORY;
      case "cpu", "vcore", "vcores" -> Resources.CPUS;
      default -> name;
    };
  }

  private static Part part(String resource, String text) {
    Matcher percent = PERCENT.matcher(text);
    if (percent.matches()) {
      return new Part(Double.parseDouble(percent.group(1)) / 100, true);
    }
    if (text.endsWith("%")) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a percentage; write it like 40% or 12.5%");
    }
    if (resource.equals(Resources.MEMORY)) {
      return new Part((double) Sizes.parse(text), false);
    }
    if (resource.equals(Resources.CPUS)) {
      return new Part(1000 * Resources.parseCpus(text), false);
    }
    if (!COUNT.matcher(text).matches()) {
      throw new IllegalArgumentException("'" + text + "' is not a count of " + resource);
    }
    return new Part(Double.parseDouble(text), false);
  }

  private static IllegalArgumentException notAnAmount(String text) {
    return new IllegalArgumentException(
        "'"
            + text
            + "' is not an amount; give both resources, as in '10240 mb, 8 vcores', or a percentage");
  }
}
