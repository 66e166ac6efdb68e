package io.weft.cluster.bus;

import java.util.List;

/** The endpoints of the daemons that share a bus. No call blocks. */
public interface DaemonDirectory {
  /** A bus whose daemons all live in one process. */
  static DaemonDirectory of(String endpoint) {
    return new DaemonDirectory() {
      @Override
      public List<String> managers() {
        return List.of(endpoint);
      }

      @Override
      public List<String> nodes() {
        return List.of(endpoint);
      }
    };
  }

  /** All that were ever seen, in a steady order. */
  List<String> managers();

  List<String> nodes();
}
