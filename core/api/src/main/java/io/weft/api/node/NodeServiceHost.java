package io.weft.api.node;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** The node, as one of its services sees it. Only the NodeManager implements this. */
public interface NodeServiceHost {
  /** The node's id. */
  String node();

  /** The address on which to listen. */
  String bindHost();

  /** Where other hosts reach that. */
  String advertisedHost();

  /** The service's own, which outlives restarts and is on the working directories' file system. */
  Path folder();

  /**
   * Removes a file or folder and follows no link, also while the user who owns it is changing it.
   */
  void remove(Path tree) throws IOException;

  /** Those under its name in the node's {@code nodeServices}. */
  Map<String, String> settings();

  /** A key that the services of this name have on every node, and no user has. */
  byte[] secret();
}
