package io.weft.cluster.bus;

import java.util.List;

/** The endpoints of the daemons that share a bus. No call blocks. */
public interface DaemonDirectory {
  /** The directory of a bus whose daemons all live in one process. */
  static DaemonDirectory of(String endpoint) {
    return new DaemonDirectory() {
      @Override
      public List<String> resourceManagers() {
        return List.of(endpoint);
      }

      @Override
      public List<String> nodes() {
        return List.of(endpoint);
      }
    };
  }

  /** Every ResourceManager that was ever seen, in a stable order. */
  List<String> resourceManagers();

  List<String> nodes();
}
