package io.weft.api.node;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** The node, as one of its services sees it. Only the NodeManager implements this. */
public interface NodeServiceHost {
  /** The node's id. */
  String node();

  /** The address on which the service should listen. */
  String bindHost();

  /** The address at which other hosts reach this node. */
  String advertisedHost();

  /**
   * A folder for this service alone. It survives restarts, and is on the same file system as the
   * containers' working directories.
   */
  Path folder();

  /**
   * Removes a file or a folder without following links. This is safe even while the owner is
   * changing the folder.
   */
  void remove(Path tree) throws IOException;

  /** The settings under the service's name in the node's {@code nodeServices}. */
  Map<String, String> settings();

  /** A secret key that the services with this name share on all nodes. No user has the key. */
  byte[] secret();
}
