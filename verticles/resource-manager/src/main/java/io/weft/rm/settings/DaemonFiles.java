package io.weft.rm.settings;

import io.weft.api.FileRef;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.document.TextFiles;
import java.nio.file.Path;
import java.util.Optional;

/** Resolves {@code {env: NAME}} and {@code {file: PATH}} in a daemon's own settings. */
record DaemonFiles(Path settings) implements SpecFormat.LocalFiles {
  @Override
  public FileRef describe(String path) {
    throw new IllegalArgumentException("settings ship no files");
  }

  @Override
  public String variable(String name) {
    return Optional.ofNullable(System.getenv(name))
        .orElseThrow(() -> new IllegalArgumentException("the daemon has no variable of this name"));
  }

  @Override
  public String text(String path) {
    Path file = TextFiles.pathBeside(settings).apply(path);
    return TextFiles.decode(file.toString(), Documents.bytesOf(file));
  }
}
