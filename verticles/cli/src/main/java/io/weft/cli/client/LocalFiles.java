package io.weft.cli.client;

import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.api.VerticleSpec;
import io.weft.cli.terminal.Terminal;
import io.weft.cluster.Disk;
import io.weft.container.VerticleJars;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The files on this machine that an app ships. */
public final class LocalFiles {
  private final Map<Path, FileRef> described = new LinkedHashMap<>();
  private final Path folder;
  private final Terminal terminal;

  /** Relative paths are resolved against {@code folder}. */
  public LocalFiles(Path folder, Terminal terminal) {
    this.folder = folder;
    this.terminal = terminal;
  }

  /**
   * Hashes a file, or throws {@link IllegalArgumentException} with the reason why it cannot be
   * shipped.
   */
  public FileRef describe(String path) {
    return described.computeIfAbsent(folder.resolve(path), this::hash);
  }

  /**
   * Refuses at once the jars that every node would refuse. One that is already uploaded is left to
   * them.
   */
  public void checkVerticle(Launch launch) {
    VerticleSpec verticle = launch.verticle();
    if (verticle == null) {
      return;
    }
    Map<FileRef, Path> paths = new HashMap<>();
    described.forEach((path, file) -> paths.put(file, path));
    List<FileRef> jars =
        launch.files().stream().filter(file -> verticle.classPath().contains(file.name())).toList();
    if (paths.keySet().containsAll(jars)
        && VerticleJars.check(jars.stream().map(paths::get).toList(), verticle.className())
            == VerticleJars.Contents.OLD_JACKSON) {
      terminal.notice(
          "Vert.x needs Jackson 2.16, so it keeps its own beside yours; its Json then ignores annotations such as @JsonSerialize");
    }
  }

  /** Uploads those that the cluster does not have yet. */
  void upload(Connection cluster) {
    described.forEach(
        (file, ref) -> {
          String size = Sizes.format(file.toFile().length());
          try {
            cluster.call(
                api ->
                    api.upload(
                        file.toAbsolutePath(),
                        ref.sha256(),
                        sent ->
                            terminal.progress(
                                "uploading "
                                    + ref.name()
                                    + ": "
                                    + Sizes.format(sent)
                                    + " of "
                                    + size)));
          } catch (Refusal refusal) {
            throw refusal.kind() == Refusal.Kind.TOO_LARGE
                ? new Refusal(
                    refusal.kind(),
                    "cannot ship "
                        + file
                        + " ("
                        + size
                        + "): "
                        + refusal.getMessage()
                        + "; raise the ResourceManager's 'maxUpload'")
                : refusal;
          }
        });
    terminal.clearProgress();
  }

  private FileRef hash(Path file) {
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      throw new IllegalArgumentException(
          "cannot ship " + file + ": it is not a plain file; pack a folder with tar first");
    }
    String name = String.valueOf(file.getFileName());
    try {
      terminal.progress("reading " + name);
      return new FileRef(name, Disk.sha256(file), Files.isExecutable(file));
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot ship " + file + ": " + IoErrors.cause(e), e);
    } finally {
      terminal.clearProgress();
    }
  }
}
