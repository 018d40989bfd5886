# Tells whether a connection over a shared loopback was made in this enclosure, whose /proc shows only its own processes.
package Owner;
use strict;

my $LOOKS = 3;    # The kernel's tables change while they are read, and a socket can pass from parent to child.

# `own`; `other`; `gone`, if the client has closed its socket; or `hidden`, if a process here keeps its files secret.
sub of {
  my ($connection) = @_;
  my @ends = (getpeername($connection) // (return 'gone'), getsockname $connection);
  my ($inode, $is_hidden);
  for (1 .. $LOOKS) {
    $inode = inode_of(@ends) or next;
    (my $is_held, $is_hidden) = search("socket:[$inode]");
    return 'own' if $is_held;
  }
  return !$inode || !inode_of(@ends) ? 'gone' : $is_hidden ? 'hidden' : 'other';
}

# Of the client's socket. One that is closed has none.
sub inode_of {
  my @ends = @_;
  for my $table (length $ends[0] == 16 ? 'tcp' : (), 'tcp6') {
    my $wanted = join ' ', map { as_listed($_, $table) } @ends;
    open(my $rows, '<', "/proc/net/$table") or next;
    while (my $row = <$rows>) { return (split ' ', $row)[9] if index($row, ": $wanted ") >= 0 }
  }
  return 0;
}

sub as_listed {
  my ($end, $table) = @_;
  my ($port, $address) = unpack length $end == 16 ? 'x2 n a4' : 'x2 n x4 a16', $end;
  # Java, for one, reaches an IPv4 address through an IPv6 socket.
  $address = pack 'x10 n a4', 0xffff, $address if $table eq 'tcp6' && length $address == 4;
  return join('', map { sprintf '%08X', $_ } unpack 'L*', $address) . sprintf ':%04X', $port;
}

# Whether a process has this file open, and whether one that lives would not show its files.
sub search {
  my ($file) = @_;
  my $is_hidden;
  for my $process (sort { $b <=> $a } numbers_in('/proc')) {
    my @files = grep { defined } map { readlink "/proc/$process/fd/$_" } numbers_in("/proc/$process/fd");
    return 1 if grep { $_ eq $file } @files;
    my $words;
    $is_hidden ||= !@files && open($words, '<', "/proc/$process/cmdline") && length <$words>;
  }
  return (0, $is_hidden);
}

sub numbers_in {
  opendir(my $folder, $_[0]) or return;
  return grep { /^\d+$/ } readdir $folder;
}

1;
