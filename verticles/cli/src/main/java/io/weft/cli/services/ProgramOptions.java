package io.weft.cli.services;

import static java.util.Objects.requireNonNull;

import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.VerticleSpec;
import io.weft.cli.client.LocalFiles;
import io.weft.cli.completion.Candidates;
import io.weft.cli.completion.Completes;
import io.weft.cli.options.AppNames;
import io.weft.cli.options.ImageOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.Spec;

/** The arguments of {@code deploy} that say what runs: a jar, an image, or a jar in an image. */
final class ProgramOptions {
  /**
   * What is deployed.
   *
   * @param appName the app's default name
   * @param origin where that name comes from. Only work from the same place may update the app.
   */
  record Program(Launch launch, String appName, String serviceName, String origin) {
    /** Whether a running launch is this program, in any version. */
    boolean isVersionOf(Launch running) {
      VerticleSpec verticle = launch.verticle();
      if (verticle != null) {
        return running.verticle() != null
            && running.verticle().className().equals(verticle.className());
      }
      Image image = requireNonNull(launch.image());
      Image other = running.image();
      if (running.verticle() != null || other == null) {
        return false;
      }
      // An archive's file name holds its version, and says nothing of a repository.
      return (image.archive() != null && other.archive() != null)
          ? AppNames.afterImage(other).equals(appName)
          : image.unversionedName().equals(other.unversionedName());
    }
  }

  @Spec CommandSpec own;

  @Spec(Spec.Target.MIXEE)
  CommandSpec deploy;

  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "JAR",
      description = "A thin or a fat jar. Its manifest's Class-Path is shipped too.")
  @Nullable String first;

  @Completes(Candidates.NOTHING)
  @Parameters(
      index = "1..*",
      paramLabel = "COMMAND",
      description = "With --image and no jar, what follows '--' replaces the image's CMD.")
  List<String> others = List.of();

  @Mixin VerticleOptions verticleOptions;

  @Mixin ImageOptions imageOptions;

  Program read(LocalFiles local) throws IOException {
    Image image = imageOptions.image(local);
    List<String> words = Stream.concat(Stream.ofNullable(first), others.stream()).toList();
    if (image != null && words.size() == wordsAfterDashes()) {
      return ofImage(image, words);
    }
    if (words.size() != 1) {
      throw Refusal.invalid(
          words.isEmpty()
              ? "give a JAR to deploy, or an --image"
              : "give one JAR, or an --image with its command after '--'");
    }
    String jar = words.get(0);
    if (image != null && verticleOptions.minJava != null) {
      throw Refusal.invalid("--java chooses among a node's JDKs, and an image brings its own");
    }
    if (image != null && !Files.exists(Path.of(jar))) {
      throw Refusal.invalid("there is no jar " + jar + "; an image's command goes after '--'");
    }
    Launch launch = verticleOptions.launch(jar, local).withImage(image);
    return new Program(
        launch,
        AppNames.afterJar(jar),
        AppNames.afterClass(requireNonNull(launch.verticle()).className()),
        folderOf(Path.of(jar)));
  }

  private Program ofImage(Image image, List<String> command) {
    ParseResult given = deploy.commandLine().getParseResult();
    for (OptionSpec option : requireNonNull(own.mixins().get("verticleOptions")).options()) {
      if (given.hasMatchedOption(option.longestName())) {
        throw Refusal.invalid(option.longestName() + " is for a verticle, and no JAR is given");
      }
    }
    String name = AppNames.afterImage(image);
    String origin =
        image.archive() == null ? image.unversionedName() : folderOf(imageOptions.archivePath());
    return new Program(Launch.ofImage(image, command), name, name, origin);
  }

  /** Only the {@code --} tells a command from a jar, and picocli drops it. */
  private int wordsAfterDashes() {
    List<String> all = deploy.commandLine().getParseResult().originalArgs();
    return all.contains("--") ? all.size() - all.indexOf("--") - 1 : 0;
  }

  /** The folder stands for a file, because the next version's file may have another name. */
  private static String folderOf(Path file) {
    return String.valueOf(file.toAbsolutePath().normalize().getParent());
  }
}
