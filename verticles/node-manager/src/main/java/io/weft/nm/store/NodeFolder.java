package io.weft.nm.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FileOwners;
import io.weft.nm.logs.LogFile;
import io.weft.protocol.Versions;
import io.weft.protocol.logs.LogStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

/**
 * The layout of a NodeManager's data folder.
 *
 * @param work the only subfolder that containers' users may enter
 */
public record NodeFolder(Path root, Path work) {
  /** The version of every record in the folder. */
  public static final int VERSION = 2;

  private static final String TRAVERSABLE = "rwx--x--x";
  private static final FileAttribute<?> PRIVATE =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

  /** The file that holds the path at which the folder was last used. */
  private static final String ORIGIN = "origin";

  /**
   * Creates the subfolders of {@code root}. If other users cannot reach {@code root}, as beneath a
   * home folder, {@code work} becomes a link to a place that they can reach.
   */
  public static NodeFolder create(Path root, boolean forOtherUsers) throws IOException {
    resetIfCopied(root);
    Path work = root.resolve("work");
    if (Files.isSymbolicLink(work) && !isOwnFolder(Files.readSymbolicLink(work), root)) {
      Files.delete(work);
    }
    boolean reachable =
        forOtherUsers && FileOwners.barrierTo(requireNonNull(root.getParent())).isEmpty();
    if (forOtherUsers && !reachable && Files.notExists(work)) {
      Files.createSymbolicLink(work, Files.createTempDirectory(Path.of("/var/tmp"), "weft-work-"));
    }
    NodeFolder folder = new NodeFolder(root, Disk.createPrivateFolder(work).toRealPath());
    for (Path part : List.of(folder.containers(), folder.logs(), folder.cache(), folder.apps())) {
      Disk.createPrivateFolder(part);
    }
    FileOwners.permit(folder.work, TRAVERSABLE);
    if (reachable && FileOwners.barrierTo(root).isPresent()) {
      FileOwners.permit(root, TRAVERSABLE);
    }
    return folder;
  }

  public LogFile log(AppId app, ContainerId container, LogStream stream) {
    return new LogFile(logs(), app, container, stream);
  }

  public Path httpPort() {
    return root.resolve("http-port");
  }

  public Path logs() {
    return root.resolve("logs");
  }

  public Path cache() {
    return root.resolve("cache");
  }

  /** It exists only once the node has had a volume, and may be a link. */
  public Path volumes() {
    return root.resolve("volumes");
  }

  public Path apps() {
    return root.resolve("apps");
  }

  /** The cluster's certificate. */
  public Path authority() {
    return work.resolve("ca.pem");
  }

  public Path serviceFolder(String service) {
    return work.resolve("service-" + service);
  }

  public Path createServiceFolder(String service) throws IOException {
    return FileOwners.permit(Files.createDirectories(serviceFolder(service)), TRAVERSABLE);
  }

  public Path nodeRecord() {
    return root.resolve("node.json");
  }

  public Path spawnerScript() {
    return root.resolve("spawner.pl");
  }

  public Path containers() {
    return root.resolve("containers");
  }

  /** The folder for the node's own files about a container, which the container cannot enter. */
  public Path stateDir(ContainerId id) {
    return containers().resolve(id.toString());
  }

  public Path containerRecord(ContainerId id) {
    return stateDir(id).resolve("container.json");
  }

  public Path status(ContainerId id) {
    return stateDir(id).resolve("status");
  }

  /** A container's {@code /tmp}, or the changes to its image. */
  public Path sandboxDir(ContainerId id) {
    return stateDir(id).resolve("sandbox");
  }

  public Path inputList(ContainerId id) {
    return stateDir(id).resolve("inputs.json");
  }

  /** The zip of a container's outputs or checkpoint. */
  public Path savedZip(ContainerId id) {
    return stateDir(id).resolve("saved.zip");
  }

  /**
   * The container directory. It holds the working directory, and beside that the files for a
   * verticle's JVM.
   */
  public Path containerDir(ContainerId id) {
    return work.resolve(id.toString());
  }

  public Path workDir(ContainerId id) {
    return containerDir(id).resolve("work");
  }

  /** A container's {@code TMPDIR}. */
  public static Path tempDirBeside(Path workDir) {
    return workDir.resolveSibling("tmp");
  }

  /** Every path at which a container takes room on the disk. */
  public List<Path> pathsOf(AppId app, ContainerId id) {
    return List.of(
        containerDir(id),
        stateDir(id),
        log(app, id, LogStream.STDOUT).path(),
        log(app, id, LogStream.STDERR).path());
  }

  /** Frees the room that an ended container's own files take, before the container is forgotten. */
  public void clearWorkDir(ContainerId id) throws IOException {
    Disk.deleteTree(sandboxDir(id));
    Disk.deleteTree(tempDirBeside(workDir(id)));
    Disk.deleteTree(workDir(id));
    Files.createDirectory(workDir(id), PRIVATE);
  }

  /** Makes a container's folders, which nobody else can enter yet. */
  public void createFor(ContainerId id) throws IOException {
    Files.createDirectories(stateDir(id));
    FileOwners.permit(Files.createDirectory(containerDir(id)), TRAVERSABLE);
    Files.createDirectory(workDir(id), PRIVATE);
    Files.createDirectory(tempDirBeside(workDir(id)), PRIVATE);
  }

  /**
   * Removes {@code work} unless something is kept in it, so that no empty folder is left outside
   * the data folder.
   */
  public void removeWorkIfEmpty() throws IOException {
    for (Path part : Disk.list(work)) {
      if (Files.isDirectory(part) && !Disk.list(part).isEmpty()) {
        return;
      }
    }
    Disk.deleteTree(work);
    Files.deleteIfExists(root.resolve("work"));
  }

  /** Reads a record, or throws {@link IllegalArgumentException} if the file holds none. */
  public static <T> T read(Path file, Class<T> type) throws IOException {
    return Versions.decode(file, Files.readAllBytes(file), VERSION, type);
  }

  /**
   * A copy of a node's folder names the original's cgroups and processes, and must leave them
   * alone. So the copy drops those records, and becomes a new node's folder. A folder that was only
   * moved keeps its identity.
   */
  private static void resetIfCopied(Path root) throws IOException {
    Path origin = root.resolve(ORIGIN);
    String before = Files.exists(origin) ? Files.readString(origin) : null;
    if (root.toString().equals(before)) {
      return;
    }
    if (before != null
        && Files.exists(Path.of(before, ORIGIN))
        && !Files.isSameFile(Path.of(before), root)) {
      NodeFolder copy = new NodeFolder(root, root.resolve("work"));
      for (Path part : List.of(copy.containers(), copy.work(), copy.nodeRecord())) {
        Disk.deleteTree(part);
      }
      // The copy must not stand in for the original's volumes, but may be someone's only backup.
      if (Files.exists(copy.volumes(), NOFOLLOW_LINKS)) {
        Files.move(copy.volumes(), root.resolve("volumes.copied-" + System.currentTimeMillis()));
      }
    }
    Disk.replace(origin, root.toString().getBytes(UTF_8));
  }

  /**
   * Checks the owner, because anyone could make a folder of the same name once the system has
   * cleaned up the original.
   */
  private static boolean isOwnFolder(Path folder, Path root) throws IOException {
    return Files.isDirectory(folder, NOFOLLOW_LINKS)
        && FileOwners.uidOf(folder) == FileOwners.uidOf(root.resolve("work"));
  }
}
