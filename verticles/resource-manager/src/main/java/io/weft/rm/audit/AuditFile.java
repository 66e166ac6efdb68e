package io.weft.rm.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.vertx.core.buffer.Buffer;
import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import io.weft.protocol.Codec;
import io.weft.protocol.Versions;
import io.weft.protocol.report.AuditReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * One file of the audit log: lines of JSON, rotated by size. These calls block, and only one thread
 * may make them.
 */
public final class AuditFile {
  private static final long FILE_BYTES = 8 * Sizes.MIB;

  private final Path file;
  private final int olderFiles;

  public AuditFile(Path file, int olderFiles) {
    this.file = file;
    this.olderFiles = olderFiles;
  }

  public void append(AuditReport line) throws IOException {
    Disk.createPrivateFolder(requireNonNull(file.getParent()));
    if (file.toFile().length() >= FILE_BYTES) {
      for (int age = olderFiles; age > 0; age--) {
        if (Files.exists(ofAge(age - 1))) {
          Files.move(ofAge(age - 1), ofAge(age), StandardCopyOption.ATOMIC_MOVE);
        }
      }
    }
    Files.write(
        file,
        Buffer.buffer(Codec.encode(line)).appendString("\n").getBytes(),
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
  }

  /** Returns the matching lines, the newest first. */
  public List<AuditReport> read(Predicate<AuditReport> wanted, int limit) throws IOException {
    List<AuditReport> found = new ArrayList<>();
    for (int age = 0; age <= olderFiles && found.size() < limit; age++) {
      List<String> lines =
          Files.exists(ofAge(age))
              ? new String(Files.readAllBytes(ofAge(age)), UTF_8).lines().toList()
              : List.of();
      for (int at = lines.size() - 1; at >= 0 && found.size() < limit; at--) {
        parse(lines.get(at)).filter(wanted).ifPresent(found::add);
      }
    }
    return found;
  }

  /**
   * After a full disk, a line may begin with the torn start of an earlier line, which is skipped.
   */
  private Optional<AuditReport> parse(String line) {
    try {
      return Optional.of(
          Versions.decode(
              file,
              line.substring(Math.max(0, line.lastIndexOf("{\"version\":"))).getBytes(UTF_8),
              AuditReport.VERSION,
              AuditReport.class));
    } catch (IllegalArgumentException torn) {
      return Optional.empty();
    }
  }

  private Path ofAge(int age) {
    return age == 0 ? file : Path.of(file + "." + age);
  }
}
