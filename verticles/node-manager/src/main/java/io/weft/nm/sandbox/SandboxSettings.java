package io.weft.nm.sandbox;

import io.weft.protocol.document.Section;
import io.weft.protocol.document.TextFiles;
import io.weft.protocol.document.Value;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A node's settings for its sandboxes.
 *
 * @param off why the settings turn the sandbox off, or null if they do not
 * @param hidden what no container may see, besides the daemons' own files
 * @param hostPaths what every container sees, even in an image or beneath a hidden path
 * @param deviceFiles by kind of device, the files that its holder gets; {@code {id}} is its id
 */
public record SandboxSettings(
    @Nullable String off,
    List<Path> hidden,
    List<Path> hostPaths,
    Map<String, List<String>> deviceFiles) {
  private static final String VARIABLE = "WEFT_SANDBOX";

  /** Reads these keys of the section {@code containers}. */
  public static SandboxSettings read(Section containers, Path file) {
    boolean offByDefault =
        List.of("false", "off", "0").contains(String.valueOf(System.getenv(VARIABLE)));
    String reason =
        containers.find("sandbox").isPresent() ? "containers.sandbox is off" : VARIABLE + " is off";
    Map<String, List<String>> deviceFiles = new TreeMap<>();
    containers
        .at("deviceFiles")
        .entries()
        .forEach(
            (kind, files) ->
                deviceFiles.put(
                    kind.strip().toLowerCase(Locale.ROOT),
                    files.items().stream().map(each -> each.as(SandboxSettings::device)).toList()));
    return new SandboxSettings(
        containers.flag("sandbox", !offByDefault) ? null : reason,
        paths(containers.at("hide"), file),
        paths(containers.at("hostPaths"), file),
        deviceFiles);
  }

  private static List<Path> paths(Value list, Path file) {
    return list.items().stream()
        .map(each -> each.as(text -> belowRoot(TextFiles.pathBeside(file).apply(text))))
        .toList();
  }

  private static Path belowRoot(Path path) {
    if (path.getParent() == null) {
      throw new IllegalArgumentException("name a path beneath the root");
    }
    return path;
  }

  private static String device(String path) {
    if (!path.startsWith("/")) {
      throw new IllegalArgumentException("give an absolute path, such as /dev/dri/{id}");
    }
    return path;
  }
}
