package io.weft.nm.instance;

import io.weft.cluster.host.Network;
import io.weft.nm.store.BootId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Names the set of ports that this process sees: its network namespace, in this boot of this host.
 */
final class NetworkId {
  static final String CURRENT = read();

  private NetworkId() {}

  private static String read() {
    try {
      return BootId.CURRENT + "/" + Files.readSymbolicLink(Path.of("/proc/self/ns/net"));
    } catch (IOException notLinux) {
      return Network.hostName();
    }
  }
}
