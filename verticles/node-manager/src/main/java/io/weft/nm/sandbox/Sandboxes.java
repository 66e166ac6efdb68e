package io.weft.nm.sandbox;

import io.weft.api.ContainerId;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.DiskTask;
import io.weft.cluster.host.FileOwners;
import io.weft.cluster.host.Programs;
import io.weft.nm.images.ImageTools;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.Account;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives a node's containers their sandboxes, where the host allows it. These calls block. */
public final class Sandboxes {
  /** Programs log to syslog through this socket, which is no device. */
  private static final Path SYSLOG = Path.of("/dev/log");

  private static final Path SYS = Path.of("/sys");
  private static final Path CGROUPS = Path.of("/sys/fs/cgroup");

  /** Starts a sandbox and joins it, or throws with the cause. */
  public interface Trial {
    void run(Sandbox sandbox) throws IOException;
  }

  /**
   * What a container needs in its sandbox.
   *
   * @param image the root of its unpacked image, or null
   * @param writable its volumes, and its folders of node services
   * @param readable further files, such as the jars of a verticle in an image
   * @param devices the ids of its devices, by kind
   */
  public record Needs(
      ContainerId id,
      @Nullable Account account,
      @Nullable Path image,
      List<Path> writable,
      List<Path> readable,
      Map<String, List<String>> devices) {
    /** What a container needs that has only its own folder. */
    public static Needs plain(ContainerId id, @Nullable Account account) {
      return new Needs(id, account, null, List.of(), List.of(), Map.of());
    }

    public boolean arePlain() {
      return equals(plain(id, account));
    }
  }

  private final SandboxSettings settings;
  private final NodeFolder folder;
  private final DeviceFiles deviceFiles;
  private final List<Path> hidden = new ArrayList<>();
  private final List<Path> runtime;
  private @Nullable String noSandbox;
  private @Nullable String noImages;

  private Sandboxes(SandboxSettings settings, NodeFolder folder, List<Path> runtime) {
    this.settings = settings;
    this.folder = folder;
    this.deviceFiles = new DeviceFiles(settings.deviceFiles());
    this.runtime = runtime;
  }

  /**
   * Tries a real sandbox and a real image, since neither a version nor a setting of the kernel's
   * shows that they work.
   *
   * @param runtime the JDKs and Weft's own files, which containers need wherever they lie
   */
  public static Sandboxes open(
      SandboxSettings settings,
      Path settingsFile,
      NodeFolder folder,
      List<Path> runtime,
      Trial trial)
      throws IOException {
    Sandboxes sandboxes = new Sandboxes(settings, folder, runtime);
    sandboxes.noSandbox =
        settings.off() == null && Programs.find(Bubblewrap.PROGRAM).isEmpty()
            ? "bubblewrap is not installed"
            : settings.off();
    if (sandboxes.noSandbox == null) {
      sandboxes.findHidden(settingsFile);
      Mounts mounts = sandboxes.hostMounts();
      sandboxes.noSandbox =
          failureOf(
              () ->
                  trial.run(new Sandbox(Bubblewrap.onHost(mounts, Bubblewrap.TMP), mounts, null)));
    }
    sandboxes.noImages =
        sandboxes.noSandbox != null
            ? "images need the sandbox"
            : ImageTools.missing().orElseGet(() -> failureOf(() -> sandboxes.tryImage(trial)));
    return sandboxes;
  }

  /** Why containers get no sandbox, or null if they get one. */
  public @Nullable String noSandbox() {
    return noSandbox;
  }

  /** Why containers cannot have an image, or null if they can. */
  public @Nullable String noImages() {
    return noImages;
  }

  /** Makes the folders of a container's sandbox. They go with the container's own. */
  public Sandbox prepare(Needs needs) throws IOException {
    if (needs.image() != null && noImages != null) {
      throw new IOException("its node runs no images: " + noImages);
    }
    if (noSandbox != null) {
      return Sandbox.NONE;
    }
    Mounts mounts = needs.image() == null ? hostMounts() : imageMounts();
    mounts.show(folder.containerDir(needs.id()), Mounts.Rule.WRITE);
    needs.writable().forEach(path -> mounts.show(path, Mounts.Rule.WRITE));
    needs.readable().stream()
        .filter(path -> !mounts.shows(path))
        .forEach(path -> mounts.show(path, Mounts.Rule.READ));
    List<Path> shared = new ArrayList<>(deviceFiles.of(needs.devices()));
    Stream.concat(settings.hostPaths().stream(), Stream.of(SYSLOG))
        .filter(Files::exists)
        .forEach(shared::add);
    for (Path path : shared) {
      mounts.showThroughLinks(
          needs.image() == null ? path : Overlay.placeOf(path, needs.image()), Mounts.Rule.DEVICES);
    }
    Path own = folder.sandboxDir(needs.id());
    if (needs.image() != null) {
      return inImage(needs.image(), own, mounts, needs.account());
    }
    Files.setAttribute(Files.createDirectory(own), "unix:mode", Overlay.STICKY_FOR_ALL);
    return new Sandbox(Bubblewrap.onHost(mounts, own), mounts, null);
  }

  /** The variables that differ in a sandbox, for a container that holds these devices. */
  public Map<String, String> variables(Map<String, List<String>> devices) {
    return noSandbox == null ? deviceFiles.variables(devices) : Map.of();
  }

  /**
   * What to put before a command that reads a host's file for a container, so that the container
   * gets no hidden file in that way.
   */
  public List<String> readerPrefix() {
    Mounts mounts = new Mounts(Map.of(Bubblewrap.ROOT, Mounts.Rule.WRITE));
    hidden.forEach(mounts::hide);
    return noSandbox == null ? Bubblewrap.forReading(mounts) : List.of();
  }

  private void findHidden(Path settingsFile) throws IOException {
    hidden.addAll(HiddenFiles.around(settingsFile));
    hidden.addAll(settings.hidden());
    hidden.addAll(List.of(folder.root(), folder.work()));
    if (!FileOwners.isRoot()) {
      // The user's service manager listens here, and would run anything outside of the sandbox.
      hidden.add(Path.of("/run/user/" + FileOwners.uidOf(folder.root())));
    }
  }

  private Mounts hostMounts() {
    Mounts mounts =
        new Mounts(
            Map.of(
                Bubblewrap.ROOT,
                Mounts.Rule.WRITE,
                Bubblewrap.TMP,
                Mounts.Rule.HIDE,
                Bubblewrap.DEV,
                Mounts.Rule.HIDE));
    hidden.forEach(mounts::hide);
    for (Path path : runtime) {
      if (!mounts.shows(path)) {
        mounts.show(path, Mounts.Rule.READ);
      }
    }
    if (!FileOwners.isRoot() && Files.exists(CGROUPS)) {
      // The container has the node's uid, which could leave its cgroup or kill another's.
      mounts.show(CGROUPS, Mounts.Rule.READ);
    }
    return mounts;
  }

  /** The hidden paths still count, in case one lies beneath a path that an image gets. */
  private Mounts imageMounts() {
    Mounts mounts = new Mounts(Map.of(Bubblewrap.ROOT, Mounts.Rule.HIDE));
    hidden.forEach(mounts::hide);
    mounts.show(SYS, Mounts.Rule.READ);
    return mounts;
  }

  private static Sandbox inImage(Path image, Path own, Mounts mounts, @Nullable Account account)
      throws IOException {
    List<Path> places = mounts.needed().keySet().stream().filter(mounts::shows).toList();
    return new Sandbox(
        Bubblewrap.inImage(mounts, Overlay.create(image, own, places, account)), mounts, image);
  }

  /** Not every file system can hold an overlay's upper layer, so this tries the node's own. */
  private void tryImage(Trial trial) throws IOException {
    Path scratch = folder.containers().resolve("trial");
    Disk.deleteTree(scratch);
    try {
      trial.run(
          inImage(Files.createDirectories(scratch.resolve("image")), scratch, imageMounts(), null));
    } finally {
      Disk.deleteTree(scratch);
    }
  }

  private static @Nullable String failureOf(DiskTask trial) {
    try {
      trial.run();
      return null;
    } catch (IOException e) {
      if (IoErrors.isDiskFull(e)) {
        // That passes, and the node takes no work until it has.
        return null;
      }
      String cause = IoErrors.describe(e);
      return cause.contains("Unknown option")
          ? cause + "; install bubblewrap 0.11 or later"
          : cause;
    }
  }
}
