package io.weft.engine;

import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.Jdk;
import io.weft.protocol.NodeAbilities;
import io.weft.protocol.NodeProfile;
import java.util.List;
import java.util.Map;

/** Nodes that differ in their software. */
final class Profiles {
  private Profiles() {}

  static NodeProfile of(
      String id, long gibibytes, DaemonVersion version, List<Jdk> jdks, NodeAbilities abilities) {
    Resources size = Resources.of(gibibytes * Sizes.GIB, 64);
    return new NodeProfile(
        id, "store", size, "rack", List.of(), "", "", 1, "", Map.of(), version, null, jdks, null,
        abilities);
  }
}
