package io.weft.protocol.document;

import io.weft.api.FileRef;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Matches the paths in a spec to the uploads that were attached to it. A path means the upload
 * whose name is the path's longest suffix. If the match is ambiguous, the spec is refused.
 */
final class Attachments implements SpecFormat.LocalFiles {
  private static final String REMEDY =
      "; give the files different names, attach each under its whole path, or use the weft command";

  /** By an upload's name, the path that was matched to the upload. */
  private final Map<String, Path> used = new HashMap<>();

  private final List<FileRef> uploads;
  private final Function<FileRef, String> mainVerticles;

  Attachments(List<FileRef> uploads, Function<FileRef, String> mainVerticles) {
    this.uploads = uploads;
    this.mainVerticles = mainVerticles;
  }

  @Override
  public String mainVerticle(FileRef jar) {
    return mainVerticles.apply(jar);
  }

  @Override
  public FileRef describe(String written) {
    Path path = Path.of(written).normalize();
    FileRef upload =
        uploads.stream()
            .filter(each -> path.endsWith(each.name()))
            .max(Comparator.comparingInt(each -> each.name().length()))
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "'"
                            + written
                            + "' is not attached; attach it, or upload it to /api/v1/uploads and name it as {name, sha256}"));
    if (uploads.stream()
        .anyMatch(each -> each.name().equals(upload.name()) && !each.equals(upload))) {
      throw new IllegalArgumentException(
          "two attached files are named '" + upload.name() + "'" + REMEDY);
    }
    Path earlier = used.computeIfAbsent(upload.name(), first -> path);
    if (!earlier.equals(path)) {
      throw new IllegalArgumentException(
          "'%s' and '%s' would both be the attached '%s'%s"
              .formatted(earlier, written, upload.name(), REMEDY));
    }
    return upload.named(String.valueOf(path.getFileName()));
  }
}
