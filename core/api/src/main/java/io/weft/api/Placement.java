package io.weft.api;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * The constraints and preferences for where containers run.
 *
 * @param nodes the preferred nodes. The containers wait a while for these before they accept
 *     others.
 * @param racks the racks that are preferred next, together with the racks of the preferred nodes
 * @param labels a node must have all of these labels
 * @param spread how the containers keep apart from the app's other containers with the same task
 *     name
 * @param gang whether the containers must all start together or not at all
 * @param avoid the nodes to avoid. The containers keep off these for as long as they would wait for
 *     preferred nodes.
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

  /** How the containers of one group keep apart from each other. */
  public enum Spread {
    NONE,
    /**
     * Prefers the node, and then the rack, that has the fewest of them. Containers still share a
     * node if they have to.
     */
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

  public Placement withSpread(Spread newSpread) {
    return new Placement(nodes, racks, labels, newSpread, gang, avoid);
  }

  public Placement withGang(boolean isGang) {
    return new Placement(nodes, racks, labels, spread, isGang, avoid);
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
