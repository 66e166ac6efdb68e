package io.weft.protocol.document;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Refusal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Puts I/O failures into words, since the JDK's messages often hold only the path. */
public final class IoErrors {
  private IoErrors() {}

  /** The cause alone, for a caller that names the file itself. */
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

  /** The JDK gives no error's number, so this goes by the system's words. */
  public static boolean isDiskFull(Throwable error) {
    return ExceptionUtils.stream(error)
        .map(Throwable::getMessage)
        .anyMatch(
            message ->
                message != null
                    && (message.contains("No space left") || message.contains("quota exceeded")));
  }

  /** Any failure as a refusal. One that is none yet counts as {@code FAILED}. */
  public static Refusal asRefusal(Throwable error) {
    return error instanceof Refusal refusal ? refusal : Refusal.failed(describe(error));
  }

  /** Any failure in one line, with its file if it has one. */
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
