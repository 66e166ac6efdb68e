package io.weft.server.doctor;

import io.weft.api.Refusal;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.Network;
import io.weft.nm.NodeManagerSettings;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.server.Installation;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A daemon that is set up on this host.
 *
 * @param managers the member ports of the ResourceManagers that it joins
 * @param node null for a ResourceManager or a witness
 */
public record InstalledDaemon(
    String id,
    Path file,
    Path dataDir,
    Network network,
    List<InetSocketAddress> managers,
    long minFreeBytes,
    @Nullable NodeManagerSettings node) {
  /** The daemons whose settings are in {@code /etc/weft}, or else in {@code WEFT_HOME}. */
  public static List<InstalledDaemon> ofThisHost() throws IOException {
    for (Path folder : List.of(Path.of("/etc/weft"), Installation.home())) {
      List<InstalledDaemon> found =
          Disk.list(folder).stream()
              .filter(
                  file ->
                      file.getFileName().toString().matches("(rm\\d*|witness|nm)\\.yaml")
                          && Files.isReadable(file))
              .map(InstalledDaemon::read)
              .filter(
                  daemon ->
                      !daemon
                              .file()
                              .getFileName()
                              .toString()
                              .matches("rm\\d+\\.yaml|witness\\.yaml")
                          || daemon.isHere())
              .toList();
      if (!found.isEmpty()) {
        return found;
      }
    }
    return List.of();
  }

  /**
   * Reads a settings file. The file's name tells which kind of daemon it is for, or else its keys
   * do.
   */
  public static InstalledDaemon read(Path file) {
    String name = String.valueOf(file.getFileName());
    if (name.matches("(rm|witness).*")) {
      return manager(file);
    }
    try {
      NodeManagerSettings node = NodeManagerSettings.read(file);
      return new InstalledDaemon(
          node.id(),
          node.file(),
          node.dataDir(),
          node.network(),
          node.resourceManagers(),
          node.health().minFreeBytes(),
          node);
    } catch (Refusal notOfANode) {
      if (name.matches("(nm|node).*")) {
        throw notOfANode;
      }
      return manager(file);
    }
  }

  /** The data folder or, until that exists, its nearest existing parent. */
  Path nearestFolder() {
    return Stream.iterate(dataDir, Objects::nonNull, Path::getParent)
        .filter(Files::isDirectory)
        .findFirst()
        .orElseThrow();
  }

  private static InstalledDaemon manager(Path file) {
    ResourceManagerSettings manager = ResourceManagerSettings.read(file);
    return new InstalledDaemon(
        manager.id(),
        manager.file(),
        manager.dataDir(),
        manager.network(),
        manager.resourceManagers(),
        manager.minFreeBytes(),
        null);
  }

  /**
   * Whether the daemon's address is one of this host's. The folder that {@code weft init} writes
   * also holds the other hosts' files.
   */
  private boolean isHere() {
    try {
      return network.checkPort("httpPort", 0) > 0;
    } catch (Refusal elsewhere) {
      return false;
    }
  }
}
