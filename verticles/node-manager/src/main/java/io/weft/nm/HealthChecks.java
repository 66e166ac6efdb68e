package io.weft.nm;

import io.weft.api.Sizes;
import io.weft.cluster.host.Programs;
import io.weft.cluster.host.SettingTypes;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.TextFiles;
import io.weft.protocol.document.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;

/**
 * The settings under {@code health}, and the checks themselves. Each check blocks, and returns the
 * problem if there is one.
 *
 * @param script the administrator's program and its arguments, or none
 * @param evicts whether an unhealthy node gives up its containers
 */
public record HealthChecks(
    long minFreeBytes, List<String> script, Duration every, Duration timeout, boolean evicts) {
  private static final int MAX_REASON_LENGTH = 300;

  static HealthChecks read(Value value, Path file) {
    Section health = value.section("minFreeDisk", "script", "every", "timeout", "whenUnhealthy");
    List<String> script =
        new ArrayList<>(health.at("script").items().stream().map(Value::text).toList());
    if (!script.isEmpty()
        && (script.get(0).contains("/") || Files.exists(file.resolveSibling(script.get(0))))) {
      script.set(0, TextFiles.pathBeside(file).apply(script.get(0)).toString());
    }
    String policy = health.text("whenUnhealthy").orElse("keep").toLowerCase(Locale.ROOT);
    if (!policy.matches("keep|evict")) {
      throw health.at("whenUnhealthy").refusal("expected keep or evict, found '" + policy + "'");
    }
    Function<String, Duration> duration = SettingTypes.durationOfAtLeast(Duration.ofMillis(100));
    return new HealthChecks(
        health.get("minFreeDisk", Sizes::parse).orElse(256 * Sizes.MIB),
        List.copyOf(script),
        health.get("every", duration).orElse(Duration.ofSeconds(30)),
        health.get("timeout", duration).orElse(Duration.ofSeconds(30)),
        policy.equals("evict"));
  }

  public Optional<String> checkDisk(Path folder) {
    try {
      if (Files.getFileStore(folder).getUsableSpace() < minFreeBytes) {
        return Optional.of(
            "the disk of " + folder + " has less than " + Sizes.format(minFreeBytes) + " free");
      }
      Files.delete(Files.write(folder.resolve("probe"), new byte[1]));
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of("cannot write to " + folder + ": " + IoErrors.cause(e));
    }
  }

  /**
   * As in YARN, a line that begins with ERROR is a failure too, so YARN's health scripts work
   * unchanged.
   */
  public Optional<String> runScript() {
    try {
      Programs.Result result = Programs.run(script, timeout);
      Optional<String> error =
          result.output().lines().filter(line -> line.startsWith("ERROR")).findFirst();
      if (error.isEmpty() && result.code() == 0) {
        return Optional.empty();
      }
      String reason =
          error
              .or(() -> result.output().lines().filter(line -> !line.isBlank()).findFirst())
              .orElse("it exited with code " + result.code());
      return Optional.of(
          "its health script fails: " + StringUtils.abbreviate(reason.strip(), MAX_REASON_LENGTH));
    } catch (IOException e) {
      return Optional.of("its health script fails: " + IoErrors.describe(e));
    }
  }
}
