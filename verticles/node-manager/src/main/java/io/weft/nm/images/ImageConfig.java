package io.weft.nm.images;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * How an image asks to be run. Whatever the image leaves out is empty.
 *
 * @param stopSignal as the image spells it, such as {@code SIGQUIT}, {@code QUIT} or {@code 3}
 */
public record ImageConfig(
    List<String> entrypoint,
    List<String> cmd,
    Map<String, String> env,
    String workingDir,
    String stopSignal) {

  /** Reads the object {@code config} of an OCI image's configuration. */
  static ImageConfig of(JsonNode config) throws PullFailure {
    Map<String, String> env = new TreeMap<>();
    for (String variable : texts(config, "Env")) {
      int equals = variable.indexOf('=');
      if (equals > 0) {
        env.put(variable.substring(0, equals), variable.substring(equals + 1));
      }
    }
    return new ImageConfig(
        texts(config, "Entrypoint"),
        texts(config, "Cmd"),
        Collections.unmodifiableMap(env),
        text(config.path("WorkingDir"), "WorkingDir"),
        text(config.path("StopSignal"), "StopSignal"));
  }

  private static List<String> texts(JsonNode config, String key) throws PullFailure {
    List<String> texts = new ArrayList<>();
    for (JsonNode element : config.path(key)) {
      texts.add(text(element, key));
    }
    return List.copyOf(texts);
  }

  private static String text(JsonNode value, String key) throws PullFailure {
    String text = value.asText("");
    if (text.indexOf('\0') >= 0) {
      throw new PullFailure(PullFailure.Kind.REFUSED, "its " + key + " holds a NUL character");
    }
    return text;
  }
}
