# The first process of an enclosure. It runs what call.pl asks for, and carries listed ports to the outside.
#   serve.pl DOOR INSIDE PORCH
# Its input holds the launcher's key, the environment, the ports and those of them to keep from a neighbour, and then
# stays open. When it closes, everything here ends. Its output says when it is ready, and names each dropped connection.
use strict;

my ($door, $inside, $porch) = @ARGV;
require "$door/Wire.pm";
my ($NO_HANG, $SET_CHILD_SUBREAPER, $BACKLOG, $SO_LINGER, $EADDRINUSE) = (1, 36, 128, 13, 98);

$0 = 'init';
my ($launcher_key) = Wire::read_list(\*STDIN);
my @environment = Wire::read_list(\*STDIN);
my @listeners = map { loopback_listeners($_) } Wire::read_list(\*STDIN);
my %guarded = map { $_ => 1 } Wire::read_list(\*STDIN);
chdir $porch or die "$porch: $!\n";
my $entrance = listener($Wire::AF_UNIX, Wire::unix_address('socket')) // die "Cannot listen: $!\n";
chdir $inside or die "$inside: $!\n";
stand_in_for_init() if $$ != 1;
syswrite STDOUT, "ready\n";

my %copied;    # Each caller's streams, until its request comes.
$SIG{CHLD} = 'IGNORE';
SERVING: while (1) {
  for my $ready (Wire::readable(undef, \*STDIN, $entrance, @listeners)) {
    last SERVING if $ready == \*STDIN;
    accept(my $connection, $ready) or next;
    if ($ready == $entrance) { admit($connection) }
    else { apart(\&carry, $connection, unpack 'x2 n', getsockname $ready) }
  }
}
end_descendants() if $$ != 1;    # The kernel does this for process 1.

# At 127.0.0.1 and, if the kernel has IPv6, at ::1.
sub loopback_listeners {
  my ($port) = @_;
  my $four = listener($Wire::AF_INET, pack 'S n C4 x8', $Wire::AF_INET, $port, 127, 0, 0, 1);
  my $six = $four && listener($Wire::AF_INET6, pack 'S n x19 C x4', $Wire::AF_INET6, $port, 1);
  die "Cannot listen at port $port: $!\n" if !$four || !$six && $! == $EADDRINUSE;
  return $four, $six // ();
}

sub listener {
  my ($family, $address) = @_;
  socket(my $socket, $family, $Wire::SOCK_STREAM, 0) or return;
  return bind($socket, $address) && listen($socket, $BACKLOG) ? $socket : undef;
}

# Leaves the process group, so as to outlive a kill of it and tidy up, and on Linux adopts what commands detach.
sub stand_in_for_init {
  if (fork // die "Cannot fork: $!\n") { wait; exit }
  setpgrp;
  syscall($Wire::SYSCALL{prctl}, $SET_CHILD_SUBREAPER, 1, 0, 0, 0) if %Wire::SYSCALL;
}

sub end_descendants {
  $SIG{CHLD} = 'DEFAULT';
  until (waitpid(-1, $NO_HANG) < 0) {
    kill 'KILL', children() if %Wire::SYSCALL;
    wait;
    1 while waitpid(-1, $NO_HANG) > 0;
  }
}

sub children {
  opendir(my $all, '/proc') or return;
  return grep { my $stat; /^\d+$/ && open($stat, '<', "/proc/$_/stat") && <$stat> =~ /.*\) \S (\d+)/s && $1 == $$ }
    readdir $all;
}

sub apart {
  my ($work, @arguments) = @_;
  return if fork // 1;
  close $_ for $entrance, @listeners;
  %copied = ();
  $work->(@arguments);
  exit;
}

sub carry {
  my ($near, $port) = @_;
  return if $guarded{$port} && !is_own($near, $port);
  my $far = Wire::dial("port-$port") // return;
  my ($from, $to) = (fork // return) ? ($near, $far) : ($far, $near);
  $SIG{PIPE} = 'IGNORE';
  1 while Wire::copy_some($from, $to);
  shutdown $to, $Wire::SHUT_WR;
}

sub is_own {
  my ($near, $port) = @_;
  require './Owner.pm';
  my $owner = Owner::of($near);
  return 1 if $owner eq 'own';
  # One that only looked whether the port is open has lost nothing.
  syswrite STDOUT, "$port $owner\n" if $owner ne 'gone' || sysread $near, my $byte, 1;
  setsockopt $near, $Wire::SOL_SOCKET, $SO_LINGER, pack 'i i', 1, 0;    # A reset, which no client takes for an answer.
  return 0;
}

sub admit {
  my ($connection) = @_;
  grep { $_ == $connection } Wire::readable(undef, \*STDIN, $connection) or return;
  my $greeting = Wire::read_exactly($connection, $Wire::GREETING_BYTES) // return;
  my ($key, $caller, $carries) = unpack $Wire::GREETING, $greeting;
  my $grant = grant_of($key) // return;
  return $copied{$key, $caller}[$carries] = $connection if $carries < $Wire::COPIED;
  apart(\&serve, $connection, $grant, $carries == $Wire::COPIED ? delete $copied{$key, $caller} // return : undef);
}

# The start of the command line, and the variables that the caller may set. With the launcher's key, anything goes.
sub grant_of {
  my ($key) = @_;
  return { command => [], any_variable => 1 } if $key eq $launcher_key;
  $key =~ /\A[0-9a-f]{32}\z/ && open(my $file, '<', "grant-$key") or return;
  return { command => [Wire::read_list($file)], variables => { map { $_ => 1 } Wire::read_list($file) } };
}

sub serve {
  my ($control, $grant, $copies) = @_;
  my @streams = $copies ? @$copies[0, 1, $copies->[2] ? 2 : 1] : Wire::take_streams($control);
  my ($folder, @arguments) = Wire::read_list($control);
  return unless defined $folder && 3 == grep { defined } @streams;
  $SIG{CHLD} = sub { };    # Ends the wait in `attend`.
  my $command = fork // return;
  setpgrp $command, $command;
  become($grant, \@streams, $folder, @arguments) unless $command;
  close $_ for @streams;
  attend($command, $control);
}

sub become {
  my ($grant, $streams, $folder, @arguments) = @_;
  open STDIN, '<&', $streams->[0];
  open STDOUT, '>&', $streams->[1];
  open STDERR, '>&', $streams->[2];
  %ENV = @environment;
  while (@arguments > 1 && $arguments[0] eq '--env') {
    my ($name, $value) = split /=/, (splice @arguments, 0, 2)[1], 2;
    $ENV{$name} = $value if $grant->{any_variable} || $grant->{variables}{$name};
  }
  shift @arguments if $arguments[0] eq '--';
  my @command = (@{ $grant->{command} }, @arguments);
  unless (chdir $folder) {
    print STDERR "The folder $folder does not exist in the sandbox, so the command runs in /.\n";
    chdir '/';
  }
  exec { $command[0] } @command;
  my $absent = $! == 2;
  print STDERR "$command[0]: ", $absent ? 'command not found' : $!, "\n";
  exit($absent ? 127 : 126);
}

# Passes signals on, and kills the command if its caller goes. What it leaves behind lives as long as the enclosure.
sub attend {
  my ($group, $control) = @_;
  $SIG{PIPE} = 'IGNORE';
  until (waitpid $group, $NO_HANG) {
    # The time limit covers an exit just before the wait begins.
    for my $ready (Wire::readable(0.1, $control, \*STDIN)) {
      my $signal = $ready == $control && Wire::read_exactly($control, 8);
      kill $signal ? unpack('A8', $signal) : 'KILL', -$group;
    }
  }
  Wire::write_all($control, pack 'N', $?);
  close $control;
  while (kill 0, -$group) { return kill 'KILL', -$group if Wire::readable(0.5, \*STDIN) }
}
