package io.weft.nm.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The random id that Linux chooses at each boot. */
public final class BootId {
  /** Null on other systems. */
  public static final @Nullable String CURRENT = read();

  private BootId() {}

  private static @Nullable String read() {
    try {
      return Files.readAllLines(Path.of("/proc/sys/kernel/random/boot_id")).get(0);
    } catch (IOException notLinux) {
      return null;
    }
  }
}
