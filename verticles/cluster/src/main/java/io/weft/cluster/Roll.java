package io.weft.cluster;

import java.util.List;

/** The endpoints of the daemons that share a bus. No call blocks. */
public interface Roll {
  /** A bus whose daemons all live in one process. */
  static Roll of(String endpoint) {
    return new Roll() {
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
