package io.weft.container;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Explains in one line why a verticle failed to start. */
final class StartFailures {
  /** Java 17's class files have the version 61. */
  static final int CLASS_VERSION_OFFSET = 44;

  private static final int MAX_CAUSES = 5;
  private static final Pattern CLASS_VERSION =
      Pattern.compile("(\\S+) has been compiled .*?class file version (\\d+)");

  private StartFailures() {}

  static String describe(Throwable failure) {
    if (failure instanceof Refusal refusal) {
      return refusal.getMessage();
    }
    List<Throwable> chain =
        Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
            .limit(MAX_CAUSES)
            .dropWhile(
                each ->
                    each instanceof InvocationTargetException
                        || each instanceof CompletionException)
            .toList();
    Throwable root = chain.get(chain.size() - 1);
    Matcher tooNew = CLASS_VERSION.matcher(String.valueOf(root.getMessage()));
    if (root instanceof UnsupportedClassVersionError && tooNew.find()) {
      int ours = Runtime.version().feature();
      return "%1$s was compiled for Java %2$d, and its JVM is Java %3$d; set 'java: %2$d' (--java for a jar) to get a node with that, or compile it with --release %3$d"
          .formatted(
              tooNew.group(1).replace('/', '.'),
              Integer.parseInt(tooNew.group(2)) - CLASS_VERSION_OFFSET,
              ours);
    }
    return chain.stream().map(Throwable::toString).collect(Collectors.joining(", caused by "))
        + placeOf(root)
        + hintFor(chain);
  }

  /** Vert.x 3 called {@code start(Future)}, which Vert.x 5 would silently skip. */
  static void refuseVertx3(Class<?> verticle) {
    if (Stream.of(verticle.getMethods())
        .anyMatch(
            method ->
                method.getName().equals("start")
                    && Arrays.equals(method.getParameterTypes(), new Class<?>[] {Future.class}))) {
      throw Refusal.invalid(
          verticle.getName()
              + " was written for Vert.x 3, and Weft runs Vert.x 5; build it for that");
    }
  }

  private static String placeOf(Throwable failure) {
    return Stream.of(failure.getStackTrace())
        .filter(
            frame ->
                !frame
                    .getClassName()
                    .matches(
                        "(java|jdk|sun|io\\.vertx|io\\.netty|io\\.weft\\.(container|sdk|api))\\..*"))
        .findFirst()
        .map(
            frame ->
                " at "
                    + frame.getClassName()
                    + "."
                    + frame.getMethodName()
                    + "("
                    + frame.getFileName()
                    + ":"
                    + frame.getLineNumber()
                    + ")")
        .orElse("");
  }

  private static String hintFor(List<Throwable> chain) {
    Throwable linkage =
        chain.stream()
            .filter(
                each ->
                    each instanceof LinkageError && !(each instanceof ExceptionInInitializerError))
            .findFirst()
            .orElse(null);
    String message = linkage == null ? "" : String.valueOf(linkage.getMessage()).replace('/', '.');
    if (message.contains("loader constraint") && message.contains("jackson")) {
      return "; Vert.x can share your Jackson from version 2.16 on";
    }
    if (message.contains("io.vertx.core.")) {
      return "; it seems to be built for another major version of Vert.x, and Weft runs Vert.x 5";
    }
    return linkage instanceof NoClassDefFoundError ? "; ship the jar that holds it with --lib" : "";
  }
}
