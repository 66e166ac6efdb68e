package io.weft.protocol.document;

import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Refusal;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Puts I/O failures into words, since the JDK's messages often hold only the path. */
public final class IoErrors {
  private IoErrors() {}

  /** Returns the cause without the path, for a caller that names the file itself. */
  public static String cause(IOException error) {
    if (error instanceof NoSuchFileException) {
      return "no such file";
    }
    if (error instanceof AccessDeniedException) {
      return "permission denied";
    }
    if (error instanceof FileAlreadyExistsException) {
      return "a file is in the way";
    }
    String reason =
        error instanceof FileSystemException file ? file.getReason() : error.getMessage();
    return requireNonNullElse(reason, error.getClass().getSimpleName());
  }

  /** Whether a write has failed because the disk or a quota is full. */
  public static boolean isDiskFull(Throwable error) {
    return ExceptionUtils.stream(error)
        .map(
            each -> each instanceof FileSystemException file ? file.getReason() : each.getMessage())
        .anyMatch(
            message ->
                message != null
                    && DiskFull.REASONS.stream()
                        .anyMatch(reason -> endsWithReason(message, reason)));
  }

  /**
   * The system's reason comes last in a message, so a file's name is never mistaken for the reason.
   */
  private static boolean endsWithReason(String message, String reason) {
    return message.endsWith(reason) || message.endsWith(reason + ")");
  }

  /**
   * The system's messages for a full disk. The JDK gives no error number, only a message in the
   * language of the process, so that message is learned by writing to {@code /dev/full}. A quota
   * error cannot be provoked in this way, but the launcher asks for untranslated messages.
   */
  private static final class DiskFull {
    static final List<String> REASONS = learn();

    private static List<String> learn() {
      List<String> reasons =
          new ArrayList<>(List.of("No space left on device", "quota exceeded", "Quota exceeded"));
      try (OutputStream full = Files.newOutputStream(Path.of("/dev/full"), WRITE)) {
        full.write(0);
      } catch (FileSystemException cannotOpen) {
        return reasons;
      } catch (IOException diskFull) {
        reasons.add(cause(diskFull));
      }
      return reasons;
    }
  }

  /**
   * Returns any failure as a refusal. A failure that is not a refusal gets the kind {@code FAILED}.
   */
  public static Refusal asRefusal(Throwable error) {
    return error instanceof Refusal refusal ? refusal : Refusal.failed(describe(error));
  }

  /** Describes any failure in one line, with its file if it has one. */
  public static String describe(Throwable error) {
    if (error instanceof UncheckedIOException unchecked) {
      return describe(requireNonNull(unchecked.getCause()));
    }
    if (error instanceof FileSystemException file) {
      return file.getFile() + ": " + cause(file);
    }
    return requireNonNullElse(error.getMessage(), error.getClass().getSimpleName());
  }
}
