package io.weft.api;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Where containers may go.
 *
 * @param nodes the nodes that they prefer, for a while
 * @param racks the racks that they prefer next, beside those of the nodes
 * @param labels what a node must all have
 * @param spread how they keep away from their app's others of the same name
 * @param gang whether all start together or none does
 * @param avoid the nodes that they keep off, for as long as they would hold out for others
 */
public record Placement(
    List<String> nodes,
    List<String> racks,
    List<String> labels,
    Spread spread,
    boolean gang,
    List<String> avoid) {
  public static final Placement ANYWHERE =
      new Placement(List.of(), List.of(), List.of(), Spread.NONE, false, List.of());
  public static final int MAX_GANG = 1000;
  private static final int MAX_NAMES = 100;

  /** How like containers keep apart. */
  public enum Spread {
    NONE,
    /** On the node, and then the rack, with the fewest. They still share one if they have to. */
    EVEN,
    ONE_PER_NODE,
    ONE_PER_RACK;

    public static Spread parse(String text) {
      return Stream.of(values())
          .filter(each -> each.toString().equalsIgnoreCase(text.replace('_', '-')))
          .findFirst()
          .orElseThrow(
              () ->
                  new IllegalArgumentException(
                      "a spread is one of " + List.of(values()) + ", not '" + text + "'"));
    }

    /** The spelling in a spec, such as {@code one-per-node}. */
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  public Placement {
    nodes = names("node", nodes);
    racks = names("rack", racks);
    labels = names("label", labels);
    avoid = names("node", avoid);
  }

  public Placement preferring(String... preferred) {
    return new Placement(List.of(preferred), racks, labels, spread, gang, avoid);
  }

  public Placement preferringRacks(String... preferred) {
    return new Placement(nodes, List.of(preferred), labels, spread, gang, avoid);
  }

  public Placement avoiding(String... avoided) {
    return new Placement(nodes, racks, labels, spread, gang, List.of(avoided));
  }

  public Placement withLabels(String... required) {
    return new Placement(nodes, racks, List.of(required), spread, gang, avoid);
  }

  public Placement withSpread(Spread apart) {
    return new Placement(nodes, racks, labels, apart, gang, avoid);
  }

  public Placement withGang(boolean together) {
    return new Placement(nodes, racks, labels, spread, together, avoid);
  }

  void check(int count) {
    Checks.range("the size of a gang", gang ? count : 1, 1, MAX_GANG);
  }

  private static List<String> names(String kind, List<String> names) {
    Checks.range("the number of " + kind + "s", names.size(), 0, MAX_NAMES);
    return names.stream()
        .map(name -> Checks.identifier("a " + kind + "'s name", name))
        .distinct()
        .sorted()
        .toList();
  }
}
