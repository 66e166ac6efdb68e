package io.weft.cli.doctor;

import io.weft.api.Refusal;
import io.weft.cli.daemon.Installation;
import io.weft.cluster.Buses;
import io.weft.cluster.Disk;
import io.weft.cluster.Network;
import io.weft.nm.NodeSettings;
import io.weft.rm.ManagerSettings;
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
public record Daemon(
    String id,
    Path file,
    Path dataDir,
    Network network,
    List<InetSocketAddress> managers,
    long minFreeBytes,
    @Nullable NodeSettings node) {
  /** Those in the first of the usual folders that has any. */
  public static List<Daemon> ofThisHost() throws IOException {
    for (Path folder : List.of(Path.of("/etc/weft"), Installation.home())) {
      List<Daemon> found =
          Disk.list(folder).stream()
              .filter(
                  file ->
                      file.getFileName().toString().matches("(rm\\d*|witness|nm)\\.yaml")
                          && Files.isReadable(file))
              .map(Daemon::read)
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

  /** Its name tells which kind it is for, or else its keys do. */
  public static Daemon read(Path file) {
    String name = String.valueOf(file.getFileName());
    if (name.matches("(rm|witness).*")) {
      return manager(file);
    }
    try {
      NodeSettings node = NodeSettings.read(file);
      return new Daemon(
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

  /** The data folder, or until that is made, the nearest one above it. */
  Path nearestFolder() {
    return Stream.iterate(dataDir, Objects::nonNull, Path::getParent)
        .filter(Files::isDirectory)
        .findFirst()
        .orElseThrow();
  }

  private static Daemon manager(Path file) {
    ManagerSettings manager = ManagerSettings.read(file);
    return new Daemon(
        manager.id(),
        manager.file(),
        manager.dataDir(),
        manager.network(),
        manager.resourceManagers(),
        manager.minFreeBytes(),
        null);
  }

  /** The folder of {@code weft init} also holds the other hosts' files. */
  private boolean isHere() {
    try {
      return Buses.checkPort(network, "httpPort", 0) > 0;
    } catch (Refusal elsewhere) {
      return false;
    }
  }
}
