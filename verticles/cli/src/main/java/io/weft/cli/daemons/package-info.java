@NullMarked
package io.weft.cli.daemons;

import org.jspecify.annotations.NullMarked;
