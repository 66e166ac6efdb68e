package io.weft.protocol.document;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the arguments of a command that some program will run as code. A task's item may be any
 * text, so it must never be pasted into such an argument.
 */
public final class ScriptArguments {
  /** The placeholder for a task's item. */
  public static final String ITEM = "${WEFT_ITEM}";

  /** How the receiving program treats an argument. */
  public enum Role {
    DATA,
    /** A script for a shell, which expands variables by itself, and safely. */
    SHELL_SCRIPT,
    /** Code in another language, which does not expand {@code ${NAME}}. */
    OTHER_SCRIPT
  }

  /** The kinds of program that take code among their arguments. */
  private enum Program {
    /** A shell. Its first operand is a script if one of its options is {@code -c}. */
    SHELL("(r?ba|da|a|z|m?k|t?c|fi|ya)?sh"),
    /** A program that hands its operands to a shell. */
    SHELL_CALLER("watch|parallel"),
    /** A program whose arguments may be code until one names a file or a module to run. */
    INTERPRETER(
        "(python|pypy|perl|ruby|php|lua|luajit|node|nodejs|deno|bun|julia|groovy|pwsh|R|Rscript)[\\d.]*"),
    /** A program that may take code in any argument. */
    EVALUATOR("[gmn]?awk|sed|jq|yq|psql|mysql|mariadb|sqlite3|duckdb|ssh"),
    OTHER(".*");

    private final Pattern names;

    Program(String names) {
      this.names = Pattern.compile(names, Pattern.DOTALL);
    }

    static Program of(String path) {
      String name = path.substring(path.lastIndexOf('/') + 1);
      return Stream.of(values())
          .filter(each -> each.names.matcher(name).matches())
          .findFirst()
          .orElseThrow();
    }
  }

  private static final Pattern VARIABLE = Pattern.compile("\\$\\{WEFT_\\w++}");
  private static final Pattern PLAIN_WORD = Pattern.compile("(?!s/.*/)[\\p{L}\\p{N}_./=:,@%+-]*+");
  private static final Pattern RUNS_OPERAND =
      Pattern.compile("-(?=[a-zA-Z]*c)[a-zA-Z]++|--command");
  private static final Pattern TAKES_VALUE =
      Pattern.compile("[-+][a-zA-Z]*[oO]|--rcfile|--init-file");
  private static final Pattern SOURCE_FILE = Pattern.compile("[^-].*\\.\\w{1,6}");

  private Program program = Program.OTHER;
  private String previous = "";
  private boolean runsOperand;

  private ScriptArguments() {}

  /**
   * Returns the role of each argument. An argument that is exactly {@link #ITEM} is always data.
   */
  public static List<Role> rolesIn(List<String> command) {
    ScriptArguments reader = new ScriptArguments();
    List<Role> roles = new ArrayList<>();
    for (String argument : command) {
      Role role = reader.next(argument);
      roles.add(argument.equals(ITEM) ? Role.DATA : role);
      reader.previous = argument;
    }
    return roles;
  }

  /**
   * Returns the command, or throws {@link IllegalArgumentException} if it has {@link #ITEM} in a
   * script that will not expand it.
   */
  public static List<String> requireNoPastedItem(List<String> command) {
    List<Role> roles = rolesIn(command);
    for (int index = 0; index < command.size(); index++) {
      if (roles.get(index) == Role.OTHER_SCRIPT
          && command.get(index).replace("$" + ITEM, "").contains(ITEM)) {
        throw new IllegalArgumentException(
            "argument "
                + index
                + " is a script, and an item is never pasted into one; read the variable WEFT_ITEM there, or pass "
                + ITEM
                + " as an argument of its own");
      }
    }
    return command;
  }

  private Role next(String argument) {
    if (program == Program.SHELL) {
      return nextOfShell(argument);
    }
    if (!isPlainWord(argument)) {
      if (program == Program.INTERPRETER || program == Program.EVALUATOR) {
        return Role.OTHER_SCRIPT;
      }
      // su, flock and shells with unknown names also take a script after -c or --command.
      if (program == Program.SHELL_CALLER
          || previous.equals("-c")
          || previous.equals("--command")
          || argument.startsWith("--command=")) {
        return Role.SHELL_SCRIPT;
      }
    }
    if (program == Program.OTHER || (program == Program.INTERPRETER && namesCodeToRun(argument))) {
      begin(argument);
    }
    return Role.DATA;
  }

  private Role nextOfShell(String argument) {
    if (argument.startsWith("-")
        || argument.startsWith("+")
        || TAKES_VALUE.matcher(previous).matches()) {
      runsOperand |= RUNS_OPERAND.matcher(argument).matches();
      return Role.DATA;
    }
    if (runsOperand) {
      program = Program.OTHER;
      return Role.SHELL_SCRIPT;
    }
    begin(argument);
    return Role.DATA;
  }

  /** Any argument may name a program, as it does after {@code env} or {@code timeout 5}. */
  private void begin(String argument) {
    program = Program.of(argument);
    runsOperand = false;
  }

  private boolean namesCodeToRun(String argument) {
    return previous.equals("-m") || SOURCE_FILE.matcher(argument).matches();
  }

  /**
   * Whether an argument looks like a path or an option. Code that uses a variable needs spaces,
   * quotes or brackets, which a plain word lacks.
   */
  private static boolean isPlainWord(String argument) {
    return PLAIN_WORD.matcher(VARIABLE.matcher(argument).replaceAll("")).matches();
  }
}
