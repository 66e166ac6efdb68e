package io.weft.cli.terminal;

import io.weft.api.Sizes;
import io.weft.protocol.report.VolumeReport;
import java.util.List;

/** Formats the reports on volumes for people. */
public final class VolumeListings {
  private VolumeListings() {}

  public static String volumes(List<VolumeReport> volumes) {
    Table table = new Table("NAME", "OWNER", "GROUP", "NODE", "SIZE", "STATE", "CONTAINER", "ID");
    volumes.forEach(
        each ->
            table.row(
                each.name(),
                each.owner(),
                each.group(),
                each.node(),
                Sizes.format(each.bytes()),
                each.state(),
                each.container(),
                each.id()));
    return table.toString();
  }
}
