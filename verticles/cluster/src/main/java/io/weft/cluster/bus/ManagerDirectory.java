package io.weft.cluster.bus;

import io.vertx.core.Future;
import java.util.List;

/** Knows where the ResourceManagers' buses are. No call blocks. */
public interface ManagerDirectory {
  /** The name under which each ResourceManager answers a {@code Lookup} on the bus. */
  String ADDRESS = "weft.directory";

  /** The endpoints of the ResourceManagers, in a stable order. */
  List<String> endpoints();

  /** See {@code Transport.refreshManagers}. Only a node has to ask. */
  default void refresh() {}

  /** See {@code Transport.checkReachable}. */
  default Future<Void> checkReachable() {
    return Future.succeededFuture();
  }
}
