package io.weft.nm.sandbox;

import static java.util.Objects.requireNonNull;

import io.weft.cluster.host.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Writes bubblewrap's command lines. {@code sandbox.pl} adds the program to run. */
final class Bubblewrap {
  static final String PROGRAM = "bwrap";
  static final Path ROOT = Path.of("/");
  static final Path TMP = Path.of("/tmp");
  static final Path DEV = Path.of("/dev");

  /**
   * An image is mounted here. Around it is only what the init needs, which is the host's program.
   */
  static final Path IMAGE_ROOT = Path.of("/image");

  private static final List<String> INITS_FOLDERS = List.of("/usr", "/bin", "/lib", "/lib64");

  private final List<String> words =
      new ArrayList<>(List.of(Programs.named(PROGRAM), "--unshare-pid"));

  private Bubblewrap() {}

  /** A sandbox with the host's files, and with {@code tmp} as its {@code /tmp}. */
  static List<String> onHost(Mounts mounts, Path tmp) {
    return new Bubblewrap()
        .add("--bind", ROOT, ROOT)
        .addSystem(ROOT)
        .add("--bind", tmp, TMP)
        .addMounts(mounts, ROOT)
        .words;
  }

  /** A sandbox with an image's files. */
  static List<String> inImage(Mounts mounts, Overlay overlay) {
    Bubblewrap command = new Bubblewrap().add("--dev-bind", "/dev/null", "/dev/null");
    INITS_FOLDERS.forEach(folder -> command.add("--ro-bind-try", folder, folder));
    return command
        .add(
            "--overlay-src",
            overlay.lower(),
            "--overlay",
            overlay.upper(),
            overlay.work(),
            IMAGE_ROOT)
        .addSystem(IMAGE_ROOT)
        .addMounts(mounts, IMAGE_ROOT)
        .words;
  }

  /** What to put before a command that may read the host's files, but none that is hidden. */
  static List<String> forReading(Mounts mounts) {
    return new Bubblewrap()
        .add("--die-with-parent", "--bind", ROOT, ROOT, "--proc", "/proc")
        .addMounts(mounts, ROOT)
        .add("--")
        .words;
  }

  /**
   * The init keeps a capability that the container's processes lack. So they can neither trace it
   * nor see its root, even if they have its uid.
   */
  private Bubblewrap addSystem(Path root) {
    return add("--unshare-ipc", "--as-pid-1", "--cap-drop", "ALL", "--cap-add", "CAP_SYS_CHROOT")
        .add("--proc", root.resolve("proc"), "--dev", root.resolve("dev"))
        .add("--chmod", "1777", root.resolve("dev/shm"));
  }

  private Bubblewrap addMounts(Mounts mounts, Path root) {
    mounts
        .needed()
        .forEach(
            (path, rule) -> {
              Path target = Overlay.beneath(root, path);
              // The folders that a mount makes above itself would be closed to other users.
              add("--dir", requireNonNull(target.getParent()));
              switch (rule) {
                case HIDE -> {
                  if (Files.isDirectory(path)) {
                    add("--tmpfs", target);
                  } else {
                    add("--ro-bind", "/dev/null", target);
                  }
                }
                case READ -> add("--ro-bind", path, target);
                case WRITE -> add("--bind", path, target);
                case DEVICES -> add("--dev-bind", path, target);
              }
            });
    return this;
  }

  private Bubblewrap add(Object... more) {
    Stream.of(more).map(String::valueOf).forEach(words::add);
    return this;
  }
}
