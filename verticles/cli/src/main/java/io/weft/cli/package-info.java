/**
 * The {@code weft} command. It is a client of the HTTP API, and reaches the daemons' classes only
 * through {@code io.weft.server}. Begin with {@link io.weft.cli.Main}.
 *
 * <p>To add a command:
 *
 * <ol>
 *   <li>Write a class that has picocli's {@code @Command} and implements {@link
 *       io.weft.cli.options.Subcommand}, in {@code jobs}, {@code apps}, {@code services}, {@code
 *       admin} or {@code daemons}. {@link io.weft.cli.apps.MoveCommand} is a short example.
 *   <li>Label its arguments as {@link io.weft.cli.completion.Candidates} does, such as {@code APP},
 *       and the shell completes them.
 *   <li>List the class in {@code Main.COMMANDS}.
 *   <li>Describe the command in {@code docs/commands.md}, and run {@code OptionsPageTest} with
 *       {@code -Dupdate}, which writes {@code docs/options.md}.
 * </ol>
 */
@NullMarked
package io.weft.cli;

import org.jspecify.annotations.NullMarked;
