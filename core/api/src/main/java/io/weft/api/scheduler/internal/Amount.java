package io.weft.api.scheduler.internal;

import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.scheduler.Setting;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * So much of some resources, each as a quantity or as a fraction of a whole.
 *
 * @param parts by the names of {@link Resources#amounts}, or under {@link #ALL} for those not named
 */
public record Amount(Map<String, Part> parts) {
  public static final String ALL = "*";
  public static final Amount UNSET = new Amount(Map.of());
  private static final Pattern PERCENT =
      Pattern.compile("(\\d{1,9}(?:\\.\\d{0,18})?|\\.\\d{1,18})\\h*%");
  private static final Pattern CLASSIC = Pattern.compile("([\\d.]+\\h*%?)\\h*([a-z]+)");
  private static final Pattern COUNT = Pattern.compile("\\d{1,9}");

  /** A quantity in bytes, thousandths of a cpu or pieces, or else a fraction. */
  public record Part(double value, boolean relative) {}

  public static Amount fraction(double ofAll) {
    return new Amount(Map.of(ALL, new Part(ofAll, true)));
  }

  /**
   * Reads {@code 40%}, a size of memory, or a mapping such as {@code {memory: 8GiB, cpus: 25%}}.
   */
  public static Amount ofYaml(Setting amount) {
    if (amount.children().isEmpty()) {
      if (amount.value().matches("[\\d.]+")) {
        throw amount.refusal(
            "'"
                + amount.value()
                + "' has no unit; write it like 40%, 8GiB or {memory: 8GiB, cpus: 4}");
      }
      return amount.as(
          text ->
              new Amount(
                  Map.of(
                      text.endsWith("%") ? ALL : Resources.MEMORY, part(Resources.MEMORY, text))));
    }
    Map<String, Part> parts = new TreeMap<>();
    for (Setting entry : amount.entries()) {
      String resource = resource(entry.name());
      parts.put(resource, entry.as(text -> part(resource, text)));
    }
    return new Amount(parts);
  }

  /**
   * Reads {@code 40%}, {@code 10240 mb, 8 vcores}, {@code 40% memory, 25% cpu} or {@code
   * memory-mb=10240, vcores=8}.
   */
  public static Amount ofHadoop(String written) {
    String text = written.toLowerCase(Locale.ROOT);
    if (PERCENT.matcher(text).matches()) {
      return new Amount(Map.of(ALL, part(ALL, text)));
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
      return new Amount(parts);
    }
    Matcher classic = CLASSIC.matcher(text);
    while (classic.find()) {
      boolean size = classic.group(2).matches("[kmgt]i?b?") && !classic.group(1).contains("%");
      putHadoop(
          parts,
          size ? Resources.MEMORY : classic.group(2),
          size ? classic.group() : classic.group(1).strip());
    }
    if (!parts.keySet().equals(Set.of(Resources.MEMORY, Resources.CPUS))
        || !classic.replaceAll("").matches("[,\\s]*")) {
      throw notAnAmount(written);
    }
    return new Amount(parts);
  }

  /** As a guarantee: it has nothing of a resource that it does not name. */
  public Resources atLeast(Resources whole) {
    return resolve(whole, Resources.NONE);
  }

  /** As a limit: it has all of a resource that it does not name. */
  public Resources atMost(Resources whole) {
    return resolve(whole, whole);
  }

  /** Whether it names a resource that a size needs, and has none of it. */
  public boolean rulesOut(Resources size) {
    return size.amounts().keySet().stream()
        .map(this::partOf)
        .flatMap(Optional::stream)
        .anyMatch(part -> part.value() == 0);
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

  /** Hadoop's memory is in MiB unless it has a unit. */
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
