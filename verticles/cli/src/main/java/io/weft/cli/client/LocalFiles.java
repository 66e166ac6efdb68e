package io.weft.cli.client;

import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.api.VerticleSpec;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.document.LocalFolder;
import io.weft.server.UserJars;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The files on this machine that an app ships. */
public final class LocalFiles extends LocalFolder {
  /** The name of each folder that has been packed, by its zip. */
  private final Map<Path, String> packedFolders = new HashMap<>();

  private final Terminal terminal;

  /** Relative paths are resolved against {@code folder}. */
  public LocalFiles(Path folder, Terminal terminal) {
    super(folder);
    this.terminal = terminal;
  }

  /**
   * Refuses at once the jars that every node would refuse. If any jar is not a local file, the
   * check is left to the nodes.
   */
  public void checkVerticle(Launch launch) {
    VerticleSpec verticle = launch.verticle();
    if (verticle == null) {
      return;
    }
    Map<FileRef, Path> paths = new HashMap<>();
    described().forEach((path, file) -> paths.put(file, path));
    List<FileRef> jars =
        launch.files().stream().filter(file -> verticle.classPath().contains(file.name())).toList();
    if (paths.keySet().containsAll(jars)) {
      UserJars.check(jars.stream().map(paths::get).toList(), verticle.className())
          .ifPresent(terminal::notice);
    }
  }

  /** Uploads the files that the cluster does not have yet. */
  void upload(Connection cluster) {
    try {
      described().forEach((file, ref) -> upload(cluster, file, ref));
    } finally {
      terminal.clearProgress();
    }
  }

  private void upload(Connection cluster, Path file, FileRef ref) {
    long size = file.toFile().length();
    String step = "uploading " + ref.name();
    terminal.progress(step);
    try {
      cluster.call(
          api ->
              api.upload(
                  file.toAbsolutePath(),
                  ref.sha256(),
                  sent -> terminal.progress(step, sent, size)));
    } catch (Refusal refusal) {
      throw refusal.kind() == Refusal.Kind.TOO_LARGE
          ? new Refusal(
              refusal.kind(),
              "cannot ship " + file + " (" + Sizes.format(size) + "): " + refusal.getMessage())
          : refusal;
    }
  }

  @Override
  protected void pack(Path source, Path zip) throws IOException {
    Path name = source.toAbsolutePath().normalize().getFileName();
    packedFolders.put(zip, String.valueOf(name));
    terminal.progress("", () -> "packing " + name + ": " + Sizes.format(zip.toFile().length()));
    try {
      super.pack(source, zip);
    } finally {
      terminal.clearProgress();
    }
  }

  @Override
  protected FileRef hash(Path file) {
    terminal.progress(
        "reading " + packedFolders.getOrDefault(file, String.valueOf(file.getFileName())));
    try {
      return super.hash(file);
    } finally {
      terminal.clearProgress();
    }
  }
}
