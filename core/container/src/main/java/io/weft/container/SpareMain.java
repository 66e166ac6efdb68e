package io.weft.container;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Properties;

/**
 * The main class of a spare JVM, which is started before its verticle is known. The JVM warms up,
 * and continues as {@link ContainerMain} once its NodeManager has written a {@link #handover} to
 * its standard input.
 */
public final class SpareMain {
  /** Java has no other way to change what {@link System#getenv} returns. */
  public static final String JVM_OPTION = "--add-opens=java.base/java.lang=ALL-UNNAMED";

  private SpareMain() {}

  public static void main(String[] args) throws IOException, ReflectiveOperationException {
    WarmupRun.perform(new String(readFrame(), UTF_8));
    Properties variables = new Properties();
    variables.load(new ByteArrayInputStream(readFrame()));
    addToEnvironment(variables);
    ContainerMain.main(args);
  }

  /** Returns the start of the JVM's input, which is the {@link WarmupVerticle}'s config. */
  public static byte[] warmup(String config) {
    return frame(config.getBytes(UTF_8));
  }

  /** Joins the container's own environment variables and its encoded boot record. */
  public static byte[] handover(Properties variables, byte[] boot) throws IOException {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    variables.store(text, null);
    byte[] frame = frame(text.toByteArray());
    return ByteBuffer.allocate(frame.length + boot.length).put(frame).put(boot).array();
  }

  private static byte[] frame(byte[] content) {
    return ByteBuffer.allocate(Integer.BYTES + content.length)
        .putInt(content.length)
        .put(content)
        .array();
  }

  private static byte[] readFrame() throws IOException {
    byte[] length = System.in.readNBytes(Integer.BYTES);
    if (length.length < Integer.BYTES) {
      System.err.println("the NodeManager ended before it had handed a verticle to this JVM");
      System.exit(1);
    }
    return System.in.readNBytes(ByteBuffer.wrap(length).getInt());
  }

  private static void addToEnvironment(Properties variables) throws ReflectiveOperationException {
    Field field = Class.forName("java.lang.ProcessEnvironment").getDeclaredField("theEnvironment");
    field.setAccessible(true);
    @SuppressWarnings("unchecked")
    Map<Object, Object> environment = (Map<Object, Object>) field.get(null);
    for (String name : variables.stringPropertyNames()) {
      environment.put(wrap("Variable", name), wrap("Value", variables.getProperty(name)));
    }
  }

  private static Object wrap(String type, String text) throws ReflectiveOperationException {
    Method valueOf =
        Class.forName("java.lang.ProcessEnvironment$" + type)
            .getDeclaredMethod("valueOf", String.class);
    valueOf.setAccessible(true);
    return valueOf.invoke(null, text);
  }
}
