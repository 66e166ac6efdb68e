package io.weft.nm.launch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.TaskFiles;
import io.weft.nm.images.ImageConfig;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Combines a launch with what its image asks for, by Docker's rules. */
record ImageLaunch(Launch launch, Image image, ImageConfig config) {
  private static final String DEFAULT_PATH =
      "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

  /** Null for a container without an image. */
  static @Nullable ImageLaunch of(LaunchContext context) {
    Launch launch = context.work().launch();
    return context.image() == null
        ? null
        : new ImageLaunch(launch, requireNonNull(launch.image()), context.image().config());
  }

  /** The variables that replace the host's. The launch's own replace these in turn. */
  Map<String, String> variables(Path workDir) {
    Map<String, String> variables = new TreeMap<>(Map.of("PATH", DEFAULT_PATH, "LANG", "C.UTF-8"));
    variables.putAll(config.env());
    variables.put("PWD", folder(workDir).toString());
    return variables;
  }

  /**
   * Placeholders are filled in only in the launch's own words. The image's are left as they are.
   */
  List<String> command(Placeholders placeholders) throws LaunchFailure {
    List<String> ownEntrypoint = image.entrypoint();
    List<String> command = new ArrayList<>(requireNonNullElse(ownEntrypoint, config.entrypoint()));
    int kept = ownEntrypoint == null ? command.size() : 0;
    if (ownEntrypoint == null && launch.command().isEmpty()) {
      command.addAll(config.cmd());
      kept = command.size();
    }
    command.addAll(launch.command());
    if (command.isEmpty()) {
      throw new LaunchFailure("the image " + image + " names no program; give a command");
    }
    return placeholders.command(command, kept, launch);
  }

  /** The folder in which the process starts. */
  Path folder(Path workDir) {
    if (launch.verticle() != null) {
      return workDir;
    }
    if (image.workdir() != null) {
      return workDir.resolve(image.workdir()).normalize();
    }
    Path named = Path.of("/").resolve(config.workingDir()).normalize();
    boolean usesWorkDir = !launch.files().isEmpty() || !launch.taskFiles().equals(TaskFiles.NONE);
    return named.getParent() == null && usesWorkDir ? workDir : named;
  }
}
