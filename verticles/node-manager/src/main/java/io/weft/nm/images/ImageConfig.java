package io.weft.nm.images;

import java.util.List;
import java.util.Map;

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
    String stopSignal) {}
