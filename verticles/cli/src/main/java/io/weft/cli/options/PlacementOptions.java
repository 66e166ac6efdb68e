package io.weft.cli.options;

import io.weft.api.Placement;
import io.weft.cli.completion.Candidates;
import io.weft.cli.completion.Completes;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options that say where containers may go. */
public final class PlacementOptions {
  @Option(names = "--label", paramLabel = "LABEL", description = "A label that the node must have.")
  List<String> labels = new ArrayList<>();

  @Option(
      names = "--prefer-node",
      paramLabel = "NODE",
      description = "A node to hold out for, briefly.")
  List<String> nodes = new ArrayList<>();

  @Option(
      names = "--prefer-rack",
      paramLabel = "RACK",
      description = "A rack to hold out for, briefly.")
  List<String> racks = new ArrayList<>();

  @Completes(Candidates.SPREADS)
  @Option(
      names = "--spread",
      paramLabel = "HOW",
      description = "even, one-per-node or one-per-rack.")
  String spread = "none";

  public Placement placement() {
    return new Placement(nodes, racks, labels, Placement.Spread.parse(spread), false, List.of());
  }
}
