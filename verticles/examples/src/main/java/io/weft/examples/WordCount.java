package io.weft.examples;

import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.weft.api.Ask;
import io.weft.api.Input;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Task;
import io.weft.api.VerticleSpec;
import io.weft.sdk.Attempt;
import io.weft.sdk.MasterVerticle;
import io.weft.sdk.TaskVerticle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Counts words with map and reduce tasks. Each split is mapped on the node that has its data, if
 * there is room. Each reducer gets only its own part of each mapper's output.
 */
public final class WordCount extends MasterVerticle {
  @Override
  protected void onStart(Attempt attempt) {
    int reducers = config().getInteger("reducers");
    JsonArray splits = config().getJsonArray("splits");
    List<Future<Void>> mapped = new ArrayList<>();
    for (int index = 0; index < splits.size(); index++) {
      JsonObject split = splits.getJsonObject(index);
      Launch map =
          verticle(Mapper.class, split.copy().put("reducers", reducers)).withOutputs("parts");
      mapped.add(
          run(
              Ask.of("map" + index, 1, VerticleSpec.DEFAULT_SIZE, map)
                  .withFirstTask(new Task("map", index, splits.size(), 1))
                  .withPlacement(Placement.ANYWHERE.preferring(split.getString("node"))),
              1));
    }
    Launch reduce =
        verticle(Reducer.class, new JsonObject())
            .withInputs("map/*/parts/" + Input.INDEX)
            .withOutputs("counts");
    finishWhen(
        Future.all(mapped)
            .compose(
                done -> run(Ask.of("reduce", reducers, VerticleSpec.DEFAULT_SIZE, reduce), 1)));
  }

  /** Counts the words of one file, into a part for each reducer. */
  public static final class Mapper extends TaskVerticle {
    private static final Pattern BETWEEN_WORDS = Pattern.compile("\\P{L}+");

    @Override
    protected void run() throws IOException {
      int reducers = config().getInteger("reducers");
      List<Map<String, Long>> parts =
          Stream.<Map<String, Long>>generate(TreeMap::new).limit(reducers).toList();
      try (Stream<String> lines = Files.lines(Path.of(config().getString("path")))) {
        lines
            .flatMap(line -> BETWEEN_WORDS.splitAsStream(line.toLowerCase(Locale.ROOT)))
            .filter(word -> !word.isEmpty())
            .forEach(
                word ->
                    parts.get(Math.floorMod(word.hashCode(), reducers)).merge(word, 1L, Long::sum));
      }
      Path folder = Files.createDirectory(Path.of("parts"));
      for (int part = 0; part < reducers; part++) {
        write(folder.resolve(Integer.toString(part)), parts.get(part));
      }
    }
  }

  /** Adds up the counts in this reducer's parts. */
  public static final class Reducer extends TaskVerticle {
    @Override
    protected void run() throws IOException {
      Map<String, Long> counts = new TreeMap<>();
      try (Stream<Path> parts = Files.walk(Path.of("inputs")).filter(Files::isRegularFile)) {
        for (Path part : parts.toList()) {
          Files.readAllLines(part).stream()
              .map(line -> line.split(" ", 2))
              .forEach(pair -> counts.merge(pair[0], Long.parseLong(pair[1]), Long::sum));
        }
      }
      write(Path.of("counts"), counts);
    }
  }

  private static void write(Path file, Map<String, Long> counts) throws IOException {
    Files.write(
        file,
        counts.entrySet().stream().map(each -> each.getKey() + " " + each.getValue()).toList());
  }
}
